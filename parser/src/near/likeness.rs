//! Which names resemble one that is not there.

/// A longer name is data, and comparing it would not be linear.
const LONGEST: usize = 80;
const LEAST_LIKENESS: f64 = 0.6;

/// `unitPrice`, `unit-price` and `Unit Price` are one name.
pub fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn likeness(wanted: &str, name: &str) -> f64 {
    let (short, long) = if wanted.len() <= name.len() { (wanted, name) } else { (name, wanted) };
    let (shorter, longer) = (short.chars().count() as f64, long.chars().count() as f64);
    let by_part = if short.len() > 2 && long.contains(short) { 0.6 + 0.35 * shorter / longer } else { 0.0 };
    match shorter / longer >= LEAST_LIKENESS {
        true => by_part.max(1.0 - strsim::osa_distance(short, long) as f64 / longer),
        false => by_part,
    }
}

/// The likest first, and of equals the earlier.
pub fn nearest<T>(wanted: &str, things: impl Iterator<Item = T>, name: impl Fn(&T) -> &str, most: usize) -> Vec<T> {
    let wanted = fold(wanted);
    let things = things.filter(|thing| name(thing).len() <= LONGEST && (1..=LONGEST).contains(&wanted.len()));
    let scored = things.map(|thing| (likeness(&wanted, &fold(name(&thing))), thing));
    let mut near = Vec::from_iter(scored.filter(|(likeness, _)| *likeness >= LEAST_LIKENESS));
    near.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    near.into_iter().take(most).map(|(_, thing)| thing).collect()
}
