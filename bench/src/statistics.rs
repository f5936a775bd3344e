//! The two averages that every table uses.

/// The middle value, or the upper of the middle two. There must be at least one, and no NaN.
pub fn median<T: PartialOrd>(mut values: Vec<T>) -> T {
    values.sort_by(|a, b| a.partial_cmp(b).expect("times are numbers"));
    values.swap_remove(values.len() / 2)
}

/// The mean of ratios: twice as fast and half as fast cancel.
pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}
