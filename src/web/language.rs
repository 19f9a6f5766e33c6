//! Chooses between English and Korean.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    English,
    Korean,
}

impl Language {
    /// Whichever of the two an `Accept-Language` header ranks first.
    pub fn of(accept_language: Option<&str>) -> Self {
        let choices = accept_language.unwrap_or_default().split(',').filter_map(|choice| {
            let (tag, weight) = choice.split_once(';').unwrap_or((choice, "q=1"));
            let tag = tag.trim().split('-').next()?;
            let language =
                [Self::English, Self::Korean].into_iter().find(|ours| tag.eq_ignore_ascii_case(ours.tag()))?;
            let weight: f32 = weight.trim().strip_prefix("q=")?.parse().ok()?;
            (weight > 0.0).then_some((language, weight))
        });
        choices.min_by(|a, b| b.1.total_cmp(&a.1)).map_or(Self::English, |(language, _)| language)
    }

    pub fn pick<T>(self, english: T, korean: T) -> T {
        match self {
            Self::English => english,
            Self::Korean => korean,
        }
    }

    pub fn tag(self) -> &'static str {
        self.pick("en", "ko")
    }
}

#[cfg(test)]
mod tests {
    use super::Language;

    #[test]
    fn the_language_is_the_first_choice_of_the_two() {
        let is_korean = |header| Language::of(Some(header)) == Language::Korean;
        assert!(["ko", "KO-kr,en", "ja, en;q=0.5, ko; q=0.8"].into_iter().all(is_korean));
        assert!(!["en-US,ko", "ko;q=0", "kok", "*", ";,;q="].into_iter().any(is_korean));
    }
}
