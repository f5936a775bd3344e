//! What a user chooses to see of a model.

use super::field::Field;
use anyhow::Result;
use std::str::FromStr;

/// The most things that an error lists.
const MAX_LISTED: usize = 32;

/// Each of the strings is a name, or a number from 0.
#[derive(Default)]
pub struct Choices {
    /// The scene, where not the file's default one.
    pub scene: Option<String>,
    /// One of the file's cameras, or `none` for the one that orbits.
    pub camera: Option<String>,
    /// The animation, or `all` or `none`. The first by default.
    pub animation: Option<String>,
    /// A variant of the materials.
    pub variant: Option<String>,
    /// What is behind the model.
    pub background: Background,
}

/// What is behind a model.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Background {
    /// A grey that brightens upwards.
    #[default]
    Studio,
    /// One sRGB colour.
    Plain([u8; 3]),
    /// Nothing.
    Transparent,
}

impl FromStr for Background {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits = text.strip_prefix('#').unwrap_or(text);
        match (text, u32::from_str_radix(digits, 16).map(u32::to_be_bytes)) {
            ("studio", _) => Ok(Self::Studio),
            ("transparent", _) => Ok(Self::Transparent),
            ("white", _) => Ok(Self::Plain([u8::MAX; 3])),
            ("black", _) => Ok(Self::Plain([0; 3])),
            (_, Ok([_, color @ ..])) if digits.len() == 6 && !digits.starts_with('+') => Ok(Self::Plain(color)),
            _ => Err("a background is studio, transparent, white, black, or a colour such as ff8800"),
        }
    }
}

/// A choice that cannot be met, which is a fault of the command line.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadChoice(pub String);

/// The index of the `what` that is called `wanted`, or else has that number.
pub fn pick(what: &str, wanted: &str, list: &Field) -> Result<usize> {
    let items = list.items()?;
    let names: Vec<_> = items.iter().map(|item| item.at("name").text().ok()).collect();
    let numbered = wanted.parse().ok().filter(|index| *index < names.len());
    if let Some(index) = names.iter().position(|name| *name == Some(wanted)).or(numbered) {
        return Ok(index);
    }
    let describe = |(index, name): (usize, &Option<&str>)| match name {
        Some(name) => format!("{index} {name:?}"),
        None => index.to_string(),
    };
    let listed = Vec::from_iter(names.iter().enumerate().take(MAX_LISTED).map(describe)).join(", ");
    let offered = match names.len() {
        0 => "none".into(),
        count if count > MAX_LISTED => format!("{listed} and {} more", count - MAX_LISTED),
        _ => listed,
    };
    Err(BadChoice(format!("there is no {what} {wanted:?}; the file has {offered}")).into())
}
