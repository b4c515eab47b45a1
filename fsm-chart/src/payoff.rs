//! Exact payoffs.

use std::fmt;
use std::str::FromStr;

/// The most digits that a written payoff may have, so that it fits a 64-bit weight.
const MAX_DIGITS: usize = 18;

/// An exact number: what a state earns, or the mean of what a loop earns.
///
/// It is made from an integer, or parsed from a decimal such as `"-0.25"`. It is shown as a
/// decimal where that is exact, and otherwise as a fraction such as `1/3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Payoff {
    numerator: i128,
    denominator: i128,
}

impl Payoff {
    /// The fraction in its lowest terms. `denominator` is positive.
    pub(crate) fn ratio(numerator: i128, denominator: i128) -> Self {
        let divisor = gcd(numerator.abs(), denominator);
        Self { numerator: numerator / divisor, denominator: denominator / divisor }
    }

    /// The numerator in lowest terms. It carries the sign.
    pub fn numerator(self) -> i128 {
        self.numerator
    }

    /// The denominator in lowest terms, which is positive.
    pub fn denominator(self) -> i128 {
        self.denominator
    }

    /// An approximation, for output that has no fractions.
    pub fn to_f64(self) -> f64 {
        self.numerator as f64 / self.denominator as f64
    }
}

pub(crate) fn gcd(mut a: i128, mut b: i128) -> i128 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

impl Default for Payoff {
    fn default() -> Self {
        Self::from(0)
    }
}

impl From<i64> for Payoff {
    fn from(value: i64) -> Self {
        Self { numerator: value.into(), denominator: 1 }
    }
}

impl FromStr for Payoff {
    type Err = PayoffError;

    /// Reads a decimal with an optional sign. As in Rust, `_` may stand between digits.
    fn from_str(text: &str) -> Result<Self, PayoffError> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text).replace('_', "");
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((&unsigned, ""));
        let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        if whole.len() + fraction.len() == 0 || !is_digits(whole) || !is_digits(fraction) {
            return Err(PayoffError::NotDecimal(text.to_owned()));
        }
        let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
        if whole.len() + fraction.len() > MAX_DIGITS {
            return Err(PayoffError::TooManyDigits(text.to_owned()));
        }
        let digits = whole.bytes().chain(fraction.bytes());
        let size = digits.fold(0, |size, digit| size * 10 + i128::from(digit - b'0'));
        let sign = if text.starts_with('-') { -1 } else { 1 };
        Ok(Self::ratio(sign * size, 10_i128.pow(fraction.len() as u32)))
    }
}

impl fmt::Display for Payoff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { numerator, denominator } = *self;
        let places = (0..=MAX_DIGITS).find(|&places| 10_i128.pow(places as u32) % denominator == 0);
        f.pad(&match places {
            Some(0) => numerator.to_string(),
            Some(places) => {
                let sign = if numerator < 0 { "-" } else { "" };
                let (whole, rest) = (numerator.abs() / denominator, numerator.abs() % denominator);
                let fraction = rest * (10_i128.pow(places as u32) / denominator);
                format!("{sign}{whole}.{fraction:0places$}")
            }
            None => format!("{numerator}/{denominator}"),
        })
    }
}

/// Why a text is no payoff.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PayoffError {
    /// The text is not a decimal number.
    NotDecimal(String),
    /// The number has more than 18 digits.
    TooManyDigits(String),
}

impl fmt::Display for PayoffError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotDecimal(text) => write!(f, "`{text}` is not a number such as `3` or `-0.25`"),
            Self::TooManyDigits(text) => write!(f, "`{text}` has more than {MAX_DIGITS} digits"),
        }
    }
}

impl std::error::Error for PayoffError {}
