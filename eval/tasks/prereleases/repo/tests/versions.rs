use versions::{latest, Version};

#[test]
fn needs_three_numbers() {
    assert_eq!(Version::parse("1.2"), None);
    assert_eq!(Version::parse("1.2.x"), None);
}

#[test]
fn finds_the_latest() {
    assert_eq!(
        latest(&["1.9.0", "nightly", "1.10.0"]).unwrap().to_string(),
        "1.10.0"
    );
}
