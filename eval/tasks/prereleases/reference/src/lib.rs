use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    numbers: [u64; 3],
    stage: Stage,
}

/// The order of the variants is their precedence.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Pre(Vec<Identifier>),
    Release,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Identifier {
    Number(u64),
    Text(String),
}

impl Identifier {
    fn parse(text: &str) -> Option<Identifier> {
        if text.bytes().all(|byte| byte.is_ascii_digit()) {
            let number: u64 = text.parse().ok()?;
            return (number.to_string() == text).then_some(Identifier::Number(number));
        }
        let valid = text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        valid.then(|| Identifier::Text(text.to_string()))
    }
}

impl Version {
    pub fn parse(text: &str) -> Option<Version> {
        let (text, stage) = match text.split_once('-') {
            Some((core, pre)) => (
                core,
                Stage::Pre(
                    pre.split('.')
                        .map(Identifier::parse)
                        .collect::<Option<_>>()?,
                ),
            ),
            None => (text, Stage::Release),
        };
        let numbers: Vec<u64> = text
            .split('.')
            .map(|part| part.parse().ok())
            .collect::<Option<_>>()?;
        Some(Version {
            numbers: numbers.try_into().ok()?,
            stage,
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        write!(f, "{major}.{minor}.{patch}")?;
        let Stage::Pre(identifiers) = &self.stage else {
            return Ok(());
        };
        for (index, identifier) in identifiers.iter().enumerate() {
            f.write_str(if index == 0 { "-" } else { "." })?;
            match identifier {
                Identifier::Number(number) => write!(f, "{number}")?,
                Identifier::Text(text) => f.write_str(text)?,
            }
        }
        Ok(())
    }
}

/// The highest of the tags that are versions.
pub fn latest(tags: &[&str]) -> Option<Version> {
    tags.iter().filter_map(|tag| Version::parse(tag)).max()
}
