use versions::{latest, Version};

fn assert_ascending(texts: &[&str]) {
    for pair in texts.windows(2) {
        let (lower, higher) = (
            Version::parse(pair[0]).unwrap(),
            Version::parse(pair[1]).unwrap(),
        );
        assert!(lower < higher, "{lower} should come before {higher}");
        assert_eq!([lower.to_string(), higher.to_string()], pair);
    }
}

#[test]
fn basic() {
    assert_ascending(&["1.9.0", "2.0.0-beta", "2.0.0-rc.1", "2.0.0-rc.2", "2.0.0"]);
}

#[test]
fn numbers_compare_as_numbers() {
    assert_eq!(
        latest(&["2.0.0-rc.9", "2.0.0-rc.10"]).unwrap().to_string(),
        "2.0.0-rc.10"
    );
}

#[test]
fn identifiers_compare_one_by_one() {
    assert_ascending(&[
        "1.0.0-9",
        "1.0.0-1a",
        "1.0.0-rc",
        "1.0.0-rc.1",
        "1.0.0-rc.1.0",
        "1.0.0-rc.a",
        "1.0.0-rc-1",
    ]);
}

#[test]
fn an_empty_identifier_is_no_version() {
    for text in ["1.0.0-", "1.0.0-rc.", "1.0.0-rc..1"] {
        assert_eq!(Version::parse(text), None, "{text}");
    }
}
