use push::{notification, TooLong, MAX_BYTES};

#[test]
fn basic() {
    let fits = "a".repeat(59);
    assert_eq!(notification("Ada", &fits), Ok(format!("Ada: {fits}")));
    assert_eq!(
        notification("Ada", &"a".repeat(60)),
        Ok(format!("Ada: {}…", &fits[..56]))
    );
}

#[test]
fn cuts_between_characters() {
    for letter in ["é", "한", "🙂"] {
        for sender in ["A", "Al", "Ada", "Zoë", "민준"] {
            let kept = (MAX_BYTES - sender.len() - ": …".len()) / letter.len();
            let expected = format!("{sender}: {}…", letter.repeat(kept));
            assert_eq!(notification(sender, &letter.repeat(40)), Ok(expected));
        }
    }
}

#[test]
fn never_cuts_the_sender() {
    let sender = "a".repeat(59);
    assert_eq!(notification(&sender, "hello"), Ok(format!("{sender}: …")));
    assert_eq!(notification(&"a".repeat(60), "hello"), Err(TooLong));
    assert!(notification(&"a".repeat(60), "hi").is_ok());
}
