use push::{notification, TooLong};

#[test]
fn names_the_sender() {
    assert_eq!(notification("Ada", "hello"), Ok("Ada: hello".to_string()));
}

#[test]
fn refuses_a_huge_sender() {
    assert_eq!(notification(&"a".repeat(100), "hello"), Err(TooLong));
}
