//! A checked way into a file's JSON, whose errors say where the fault is.

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use std::fmt;

/// A place in the JSON, which may be empty. It is displayed as its JSON pointer, such as `/nodes/3/mesh`.
#[derive(Clone)]
pub struct Field<'a> {
    root: &'a Value,
    value: &'a Value,
    pointer: String,
}

impl fmt::Display for Field<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.pointer.escape_debug())
    }
}

impl<'a> Field<'a> {
    pub fn root(root: &'a Value) -> Self {
        Self { root, value: root, pointer: String::new() }
    }

    /// What is at `path` below this, such as `sparse/count`.
    pub fn at(&self, path: &str) -> Self {
        let value = path.split('/').fold(self.value, |value, key| &value[key]);
        Self { root: self.root, value, pointer: format!("{}/{path}", self.pointer) }
    }

    /// As [`Self::at`], if anything is there.
    pub fn find(&self, path: &str) -> Option<Self> {
        Some(self.at(path)).filter(Self::exists)
    }

    pub fn exists(&self) -> bool {
        !self.value.is_null()
    }

    fn should_be(&self, kind: &str) -> anyhow::Error {
        if self.exists() { anyhow!("{self} should be {kind}") } else { anyhow!("{self} is missing") }
    }

    fn list(&self) -> Result<&'a [Value]> {
        match self.value {
            Value::Null => Ok(&[]),
            Value::Array(values) => Ok(values),
            _ => Err(self.should_be("a list")),
        }
    }

    /// An item of a list, which is empty past the end.
    pub fn item(&self, index: usize) -> Self {
        Self { root: self.root, value: &self.value[index], pointer: format!("{}/{index}", self.pointer) }
    }

    /// The items of a list. A missing list has none.
    pub fn items(&self) -> Result<Vec<Self>> {
        Ok((0..self.list()?.len()).map(|index| self.item(index)).collect())
    }

    /// This as an index into the file's `list`, such as `accessors`.
    pub fn index_in(&self, list: &str) -> Result<usize> {
        let (index, list) = (self.integer()?, Self::root(self.root).at(list));
        ensure!(index < list.list()?.len(), "{self} points at {list}/{index}, which is missing");
        Ok(index)
    }

    /// The item of the file's `list` whose index this is.
    pub fn follow(&self, list: &str) -> Result<Self> {
        Ok(Self::root(self.root).at(list).item(self.index_in(list)?))
    }

    /// glTF lets a whole number be written as `1.0` or `1e0`.
    pub fn integer(&self) -> Result<usize> {
        let whole = |number: &f64| number.fract() == 0.0 && (0.0..1e15).contains(number);
        let number = self.value.as_f64().filter(whole).ok_or_else(|| self.should_be("a whole number from 0"))?;
        Ok(number as usize)
    }

    pub fn integer_or(&self, default: usize) -> Result<usize> {
        if self.exists() { self.integer() } else { Ok(default) }
    }

    pub fn number(&self) -> Result<f64> {
        self.value.as_f64().ok_or_else(|| self.should_be("a number"))
    }

    pub fn number_or(&self, default: f64) -> Result<f64> {
        if self.exists() { self.number() } else { Ok(default) }
    }

    pub fn numbers(&self) -> Result<Vec<f64>> {
        self.items()?.iter().map(Self::number).collect()
    }

    pub fn numbers_or<const N: usize>(&self, default: [f64; N]) -> Result<[f64; N]> {
        if !self.exists() {
            return Ok(default);
        }
        self.numbers()?.first_chunk().copied().with_context(|| format!("{self} should be {N} numbers"))
    }

    pub fn flag_or(&self, default: bool) -> Result<bool> {
        if self.exists() { self.value.as_bool().ok_or_else(|| self.should_be("true or false")) } else { Ok(default) }
    }

    pub fn text(&self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.should_be("a string"))
    }

    pub fn text_or(&self, default: &'a str) -> Result<&'a str> {
        if self.exists() { self.text() } else { Ok(default) }
    }

    /// The error for a name or a code that glTF does not have.
    pub fn unknown(&self) -> anyhow::Error {
        anyhow!("{self} cannot be {}", self.value)
    }

    pub fn to_value(&self) -> Value {
        self.value.clone()
    }
}
