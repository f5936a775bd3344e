//! The format strings of `debugPrintfEXT`: those of C, with `v2` to `v4` before the letter for a vector.

use sprintf::{Printf, vsprintf};

/// A width or a precision of more digits is no conversion, so that a short module cannot ask for a huge text.
const MAX_DIGITS: usize = 3;

/// The type of an argument.
#[derive(Clone, Copy)]
pub struct Argument {
    pub is_float: bool,
    /// The words of each component.
    pub width: usize,
    pub components: usize,
}

/// The conversion at the start of `text`, which follows a `%`: its flags, width and precision, its letter, and the rest.
fn conversion(text: &str) -> Option<(&str, char, &str)> {
    let rest = text.trim_start_matches(|c: char| "#-+ .".contains(c) || c.is_ascii_digit());
    let options = &text[..text.len() - rest.len()];
    // The argument's own type says how long it is.
    let mut rest = rest.trim_start_matches(['v', '2', '3', '4', 'l']).chars();
    let letter = rest.next().filter(|&letter| "diuoxXpaAeEfFgG".contains(letter))?;
    let is_modest = options.split(|c: char| !c.is_ascii_digit()).all(|digits| digits.len() <= MAX_DIGITS);
    let rest = rest.as_str();
    is_modest.then(|| (options, letter, rest.strip_prefix('l').filter(|_| letter == 'u').unwrap_or(rest)))
}

fn component(options: &str, letter: char, is_float: bool, words: &[u32]) -> String {
    let bits = words.iter().rfold(0, |high, &word| high << 32 | u64::from(word));
    let (signed, real) = match words {
        &[word] => (i64::from(word as i32), f32::from_bits(word).into()),
        _ => (bits as i64, f64::from_bits(bits)),
    };
    let converted = signed as f64;
    let (letter, value): (_, &dyn Printf) = match letter {
        'd' | 'i' => ('d', &signed),
        'u' | 'o' | 'x' | 'X' => (letter, &bits),
        'p' => return format!("{bits:#x}"),
        'a' | 'A' => ('e', if is_float { &real } else { &converted }),
        _ => (letter, if is_float { &real } else { &converted }),
    };
    vsprintf(&format!("%{options}{letter}"), &[value]).unwrap_or_else(|_| format!("%{options}{letter}"))
}

/// Fills `format` in from the `words` of `arguments`. What is no conversion, or has no argument, stays as it is.
pub fn format(mut format: &str, mut arguments: &[Argument], mut words: &[u32]) -> String {
    let mut text = String::new();
    while let Some((plain, rest)) = format.split_once('%') {
        text += plain;
        let (Some((options, letter, after)), [argument, others @ ..]) = (conversion(rest), arguments) else {
            text.push('%');
            format = rest.strip_prefix('%').unwrap_or(rest);
            continue;
        };
        let own = words.split_off(..argument.width * argument.components).unwrap_or_default();
        let components = own.chunks(argument.width).map(|words| component(options, letter, argument.is_float, words));
        text += &components.collect::<Vec<_>>().join(", ");
        (format, arguments) = (after, others);
    }
    text + format
}
