use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    numbers: [u64; 3],
    released: bool,
    pre: String,
}

impl Version {
    pub fn parse(text: &str) -> Option<Version> {
        let (text, pre) = text.split_once('-').unwrap_or((text, ""));
        let numbers: Vec<u64> = text
            .split('.')
            .map(|part| part.parse().ok())
            .collect::<Option<_>>()?;
        Some(Version {
            numbers: numbers.try_into().ok()?,
            released: pre.is_empty(),
            pre: pre.to_string(),
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        let dash = if self.released { "" } else { "-" };
        write!(f, "{major}.{minor}.{patch}{dash}{}", self.pre)
    }
}

/// The highest of the tags that are versions.
pub fn latest(tags: &[&str]) -> Option<Version> {
    tags.iter().filter_map(|tag| Version::parse(tag)).max()
}
