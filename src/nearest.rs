//! Suggests the right name for a misspelt one.

/// No name of ours is longer, and comparing takes time.
const COMPARED_LETTERS: usize = 60;

/// The known name that is most like `given`, whatever their case and separators.
pub fn nearest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> &'a str {
    let letters = |name: &str| -> String {
        name.chars().filter(|it| it.is_alphanumeric()).take(COMPARED_LETTERS).flat_map(char::to_lowercase).collect()
    };
    let given = letters(given);
    let likeness = |name: &&str| strsim::jaro_winkler(&given, &letters(name));
    known.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default()
}
