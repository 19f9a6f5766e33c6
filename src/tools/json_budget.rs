//! A bound on the JSON values of one call. Parsed, a value takes a hundred times the two bytes that can spell it.

use crate::{Result, fail};

const MOST_VALUES: usize = 50_000;

#[derive(Default)]
pub struct JsonBudget {
    spent: usize,
}

impl JsonBudget {
    /// To be called before `json` is parsed. It need not be valid. An empty array or object counts twice.
    pub fn spend(&mut self, json: &[u8]) -> Result<()> {
        let (mut bytes, mut in_string) = (json.iter(), false);
        while let Some(byte) = bytes.next() {
            match byte {
                b'"' => in_string = !in_string,
                b'\\' if in_string => _ = bytes.next(),
                b',' | b'[' | b'{' if !in_string => self.spent += 1,
                _ => continue,
            }
            if self.spent > MOST_VALUES {
                fail!("The request is over the limit of {MOST_VALUES} JSON values.");
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn what_strings_hold_is_not_counted(texts in prop::collection::vec(r#"[,\[{"\\a한]{0,6}"#, 1..9)) {
            let mut budget = JsonBudget::default();
            budget.spend(json!({ &texts[0]: texts }).to_string().as_bytes()).unwrap();
            prop_assert_eq!(budget.spent, 1 + texts.len());
        }
    }
}
