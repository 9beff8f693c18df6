/// The push service drops a larger payload.
pub const MAX_BYTES: usize = 64;

#[derive(Debug, PartialEq)]
pub struct TooLong;

/// The text of the notification for a chat message.
pub fn notification(sender: &str, message: &str) -> Result<String, TooLong> {
    let text = format!("{sender}: {message}");
    if text.len() <= MAX_BYTES {
        return Ok(text);
    }
    let end = MAX_BYTES - '…'.len_utf8();
    if sender.len() + ": ".len() > end {
        return Err(TooLong);
    }
    Ok(format!("{}…", &text[..end]))
}
