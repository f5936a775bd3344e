//! `printf`. Its format and its strings lie in constant memory, and are looked up when it runs.

use super::state::Kernel;
use super::uses::FIRST;
use crate::interface::Scalar;
use crate::ir::TRUE;
use crate::observe::Event;
use crate::reader::parse::Instruction;
use crate::reader::sites::{MAX_PRINTED_WORDS, Report, Subject};
use crate::reader::state::Reader;
use crate::reader::types::Kind;
use crate::reader::words::Words;
use gpu_core::Result;

/// A larger width or precision is no conversion, so that a short module cannot ask for a huge text.
const MAX_WIDTH: usize = 999;

#[derive(Clone, Copy)]
struct Argument {
    is_float: bool,
    bits: u32,
    components: usize,
}

impl Kernel<'_> {
    pub(super) fn printf(&self, r: &mut Reader, inst: Instruction) -> Result<()> {
        let mut arguments = Vec::new();
        let mut words = Words::new();
        self.pointer(r, inst.word(FIRST)?)?;
        for &id in inst.rest(FIRST) {
            let numeric = r.numeric_of(id)?;
            let mut own = Words::from_slice(r.words_of(id)?);
            let mut bits = numeric.bits;
            if let Kind::Address(_) = r.types[r.data(id)?.ty].kind {
                own = self.map.address(r.b, r.vector(id)?).words()[..].into();
                bits = 32 * own.len() as u32;
            }
            let components = own.len() / bits.div_ceil(32) as usize;
            arguments.push(Argument { is_float: numeric.scalar == Scalar::Float, bits, components });
            words.extend(own);
            ensure!(words.len() <= MAX_PRINTED_WORDS, "its arguments pass the limit of {MAX_PRINTED_WORDS} words");
        }
        let report = Report { subject: Subject::Unknown, lanes: r.b.word(TRUE), resource: None, words: &words };
        let strings = self.map.strings();
        r.report(report, move |words| Event::Print(format(&arguments, words, &strings)));
        r.define_zero(inst)
    }
}

/// What follows a `%`.
struct Conversion<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    /// The bits that a length such as `hh` leaves of an integer.
    bits: u32,
    letter: char,
}

fn take<'a>(text: &mut &'a str, is_taken: impl Fn(char) -> bool) -> &'a str {
    let (taken, rest) = text.split_at(text.find(|c| !is_taken(c)).unwrap_or(text.len()));
    *text = rest;
    taken
}

fn take_number(text: &mut &str) -> Option<usize> {
    match take(text, |c| c.is_ascii_digit()) {
        "" => Some(0),
        digits => digits.parse().ok().filter(|&number| number <= MAX_WIDTH),
    }
}

impl<'a> Conversion<'a> {
    /// The conversion at the start of `text`, and the rest.
    fn parse(mut text: &'a str) -> Option<(Self, &'a str)> {
        let (flags, width) = (take(&mut text, |c| "-+ #0".contains(c)), take_number(&mut text)?);
        let precision = if take(&mut text, |c| c == '.').is_empty() { None } else { Some(take_number(&mut text)?) };
        // The argument's own type says how long a vector is.
        take(&mut text, |c| c == 'v' || c.is_ascii_digit());
        let bits = match take(&mut text, |c| c == 'h' || c == 'l') {
            "hh" => 8,
            "h" => 16,
            _ => 64,
        };
        let letter = text.chars().next().filter(|&letter| "diuoxXpcsaAeEfFgG".contains(letter))?;
        Some((Self { flags, width, precision, bits, letter }, &text[1..]))
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        [(is_negative, "-"), (self.has('+'), "+"), (self.has(' '), " ")]
            .iter()
            .find(|sign| sign.0)
            .map_or("", |sign| sign.1)
    }

    fn pad(&self, prefix: &str, body: &str, may_take_zeros: bool) -> String {
        let missing = self.width.saturating_sub(prefix.len() + body.len());
        match (self.has('-'), self.has('0') && may_take_zeros) {
            (true, _) => format!("{prefix}{body}{:missing$}", ""),
            (_, true) => format!("{prefix}{:0>missing$}{body}", ""),
            _ => format!("{:missing$}{prefix}{body}", ""),
        }
    }

    fn integer(&self, value: u64, bits: u32) -> String {
        let unused = 64 - bits.min(self.bits);
        let unsigned = value << unused >> unused;
        let signed = ((value << unused) as i64) >> unused;
        let marks = self.has('#') && unsigned != 0;
        let (prefix, digits) = match self.letter {
            'd' | 'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            'u' => ("", unsigned.to_string()),
            'o' => ("", format!("{}{unsigned:o}", if marks { "0" } else { "" })),
            letter => (if marks || letter == 'p' { "0x" } else { "" }, format!("{unsigned:x}")),
        };
        let (least, digits) = (self.precision.unwrap_or(1), if unsigned == 0 { "" } else { &digits });
        self.pad(prefix, &format!("{digits:0>least$}"), self.precision.is_none())
    }

    fn real(&self, value: f64) -> String {
        let sign = self.sign(value.is_sign_negative());
        let x = value.abs();
        let precision = self.precision.unwrap_or(6);
        if !x.is_finite() {
            return self.pad(
                if x.is_nan() { self.sign(false) } else { sign },
                if x.is_nan() { "nan" } else { "inf" },
                false,
            );
        }
        let scientific = |precision: usize| {
            let text = format!("{x:.precision$e}");
            let (digits, exponent) = text.split_once('e').expect("the form has an exponent");
            (digits.to_owned(), exponent.parse::<i32>().expect("an exponent is a number"))
        };
        let with_exponent = |(digits, exponent): (String, i32)| (digits, format!("e{exponent:+03}"));
        let letter = self.letter.to_ascii_lowercase();
        let (mut digits, exponent) = match letter {
            'a' => hexadecimal(x, self.precision),
            'e' => with_exponent(scientific(precision)),
            'g' => match scientific(precision.max(1) - 1) {
                (_, exponent @ -4..) if exponent < precision.max(1) as i32 => {
                    (format!("{x:.*}", (precision.max(1) as i32 - 1 - exponent) as usize), String::new())
                }
                parts => with_exponent(parts),
            },
            _ => (format!("{x:.precision$}"), String::new()),
        };
        match (self.has('#'), digits.contains('.')) {
            (true, false) => digits.push('.'),
            (false, true) if letter == 'g' => digits = digits.trim_end_matches('0').trim_end_matches('.').into(),
            _ => {}
        }
        self.pad(&format!("{sign}{}", if letter == 'a' { "0x" } else { "" }), &(digits + &exponent), true)
    }

    fn component(&self, argument: Argument, words: &[u32], strings: &impl Fn(u64) -> Option<Vec<u8>>) -> String {
        let value = join(words);
        let text = match self.letter {
            'c' => self.pad("", &char::from(value as u8).to_string(), false),
            's' => {
                let bytes = strings(value).unwrap_or_else(|| b"(null)".into());
                self.pad(
                    "",
                    &String::from_utf8_lossy(&bytes[..bytes.len().min(self.precision.unwrap_or(usize::MAX))]),
                    false,
                )
            }
            'd' | 'i' | 'u' | 'o' | 'x' | 'X' | 'p' => self.integer(value, argument.bits),
            _ if !argument.is_float => self.real(value as f64),
            _ if argument.bits == 64 => self.real(f64::from_bits(value)),
            _ => self.real(f32::from_bits(value as u32).into()),
        };
        if self.letter.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
    }
}

/// The digits and the exponent of `%a`.
fn hexadecimal(x: f64, precision: Option<usize>) -> (String, String) {
    const DIGITS: usize = 13;
    let exponent = if x == 0.0 { 0 } else { libm::ilogb(x).max(f64::MIN_EXP - 1) };
    let kept = precision.unwrap_or(DIGITS).min(DIGITS);
    let scaled = libm::ldexp(x, 4 * kept as i32 - exponent).round_ties_even() as u64;
    let all = format!("{scaled:0width$x}", width = kept + 1);
    let fraction = precision.map_or(all[1..].trim_end_matches('0').into(), |width| format!("{:0<width$}", &all[1..]));
    (format!("{}{}{fraction}", &all[..1], if fraction.is_empty() { "" } else { "." }), format!("p{exponent:+}"))
}

fn join(words: &[u32]) -> u64 {
    words.iter().rfold(0, |high, &word| high << 32 | u64::from(word))
}

/// The first argument is the format. What is no conversion, or has no argument, stays as it is.
fn format(arguments: &[Argument], mut words: &[u32], strings: &impl Fn(u64) -> Option<Vec<u8>>) -> String {
    let mut arguments = arguments.iter().map(|&argument| {
        let width = argument.bits.div_ceil(32) as usize;
        (argument, words.split_off(..width * argument.components).unwrap_or_default().chunks(width))
    });
    let format = arguments.next().and_then(|(_, mut words)| strings(join(words.next()?))).unwrap_or_default();
    let format = String::from_utf8_lossy(&format);
    let mut text = String::new();
    let mut format = &format[..];
    while let Some((plain, rest)) = format.split_once('%') {
        text += plain;
        let Some(((conversion, after), (argument, components))) =
            Conversion::parse(rest).and_then(|c| Some((c, arguments.next()?)))
        else {
            text.push('%');
            format = rest.strip_prefix('%').unwrap_or(rest);
            continue;
        };
        text += &components.map(|words| conversion.component(argument, words, strings)).collect::<Vec<_>>().join(",");
        format = after;
    }
    text + format
}
