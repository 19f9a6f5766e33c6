//! Reads the bodies of requests and responses as text, by the charset that they declare.

use encoding_rs::{Encoding, UTF_8};
use engines::{Bodies, Headers};

/// Browsers look this far for a document's own declaration.
const PRESCAN_BYTES: usize = 1024;

/// A body's text, or its size if it is no text.
pub type BodyText = Result<String, usize>;

/// The request's body, and the response's.
pub fn decode_bodies(bodies: Bodies, request: &Headers, response: Option<&Headers>) -> [Option<BodyText>; 2] {
    let content_type = |headers: &Headers| {
        headers
            .iter()
            .rfind(|(name, _)| name.eq_ignore_ascii_case("content-type"))
            .map(|(_, value)| value.to_lowercase())
    };
    let answer = bodies.response.map(|bytes| match bodies.is_response_decoded {
        true => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        false => decode(&bytes, &response.and_then(content_type).unwrap_or_default()),
    });
    [bodies.request.map(|bytes| decode(&bytes, &content_type(request).unwrap_or_default())), answer]
}

fn decode(bytes: &[u8], content_type: &str) -> BodyText {
    let Ok(text) = str::from_utf8(bytes) else {
        let (decoded, _, has_errors) = declared(bytes, content_type).ok_or(bytes.len())?.decode(bytes);
        // Some servers give a charset to every file.
        let is_text = ["text/", "json", "xml", "javascript"].iter().any(|kind| content_type.contains(kind));
        return if has_errors && (!is_text || decoded.contains('\0')) { Err(bytes.len()) } else { Ok(decoded.into()) };
    };
    // Browsers may pass a body on as a string: its bytes read as Latin-1 where they are not UTF-8.
    let latin1: Option<Vec<u8>> = text.chars().map(|c| u8::try_from(c).ok()).collect();
    if let Some(sent) = latin1.filter(|sent| str::from_utf8(sent).is_err())
        && let Some(encoding) = declared(&sent, content_type).filter(|&encoding| encoding != UTF_8)
    {
        let decoded = encoding.decode(&sent).0;
        if decoded.matches('\u{fffd}').count() * 2 < decoded.chars().filter(|c| !c.is_ascii()).count().max(1) {
            return Ok(decoded.into());
        }
    }
    // Text in a single-byte charset is not valid UTF-8 by chance, so the browser has decoded this already.
    let encoding = declared(bytes, content_type).filter(|encoding| !encoding.is_single_byte()).unwrap_or(UTF_8);
    match encoding.decode(bytes) {
        (decoded, _, false) => Ok(decoded.into()),
        _ => Ok(text.into()),
    }
}

/// A byte order mark outranks the header, which outranks the document.
fn declared(bytes: &[u8], content_type: &str) -> Option<&'static Encoding> {
    let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
    marked.or_else(|| encoding_after(content_type, "charset")).or_else(|| {
        let start = String::from_utf8_lossy(&bytes[..bytes.len().min(PRESCAN_BYTES)]).to_lowercase();
        // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
        declared_within(&start, content_type).map(Encoding::output_encoding)
    })
}

fn declared_within(start: &str, content_type: &str) -> Option<&'static Encoding> {
    let in_tag = |tag: &str, key| encoding_after(tag.split('>').next()?, key);
    if content_type.contains("css") {
        return Encoding::for_label_no_replacement(start.strip_prefix("@charset \"")?.split('"').next()?.as_bytes());
    }
    let in_meta = || {
        let mut parts = start.split("<!--");
        let uncommented = parts.next().into_iter().chain(parts.filter_map(|part| Some(part.split_once("-->")?.1)));
        uncommented.flat_map(|part| part.split("<meta").skip(1)).find_map(|tag| in_tag(tag, "charset"))
    };
    let is_html = content_type.is_empty() || content_type.contains("html");
    is_html.then(in_meta).flatten().or_else(|| in_tag(start.strip_prefix("<?xml")?, "encoding"))
}

/// The encoding that follows `key=`.
fn encoding_after(text: &str, key: &str) -> Option<&'static Encoding> {
    let value = text.split(key).skip(1).find_map(|rest| rest.trim_start().strip_prefix('='))?;
    let is_label = |c: char| c.is_ascii_alphanumeric() || "-_:.".contains(c);
    let label = value.trim_start().trim_start_matches(['"', '\'']).split(|c| !is_label(c)).next()?;
    Encoding::for_label_no_replacement(label.as_bytes())
}

#[cfg(test)]
mod tests {
    use encoding_rs::{EUC_KR, ISO_2022_JP, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
    use proptest::prelude::*;

    use super::*;

    /// As Firefox passes a body on.
    fn as_string(bytes: &[u8]) -> String {
        String::from_utf8(bytes.into()).unwrap_or_else(|_| bytes.iter().copied().map(char::from).collect())
    }

    #[test]
    fn each_kind_of_declaration_is_heeded() {
        for (content_type, encoding, text) in [
            ("text/plain; charset=euc-kr", EUC_KR, "서울 날씨"),
            ("text/plain; charset=euc-kr", EUC_KR, "책"),
            ("application/json;charset = \"shift_jis\"; a=b", SHIFT_JIS, "\"東京\""),
            ("text/plain; charset=iso-2022-jp", ISO_2022_JP, "日本"),
            ("text/csv; charset=iso-8859-1", WINDOWS_1252, "café €"),
            ("text/html; charset=utf-8", UTF_8, "<meta charset=euc-kr>café"),
            ("text/html", EUC_KR, "<!-- <meta charset=koi8-r> --><meta name=a><META Charset='EUC-KR'/>서울"),
            ("text/html", WINDOWS_1251, "<meta http-equiv=Content-Type content=\"text/html; charset=cp1251\">Мир"),
            ("text/html", UTF_8, "<meta charset=utf-16>서울"),
            ("application/xml", EUC_KR, "<?xml version=\"1.0\" encoding=\"EUC-KR\"?><a>서울</a>"),
            ("text/css", EUC_KR, "@charset \"euc-kr\"; /* 서울 */"),
            ("text/plain", UTF_8, "<meta charset=euc-kr>café"),
            ("text/plain; charset=nonsense", UTF_8, "서울"),
        ] {
            let sent = encoding.encode(text).0;
            for bytes in [&sent[..], as_string(&sent).as_bytes()] {
                assert_eq!(decode(bytes, content_type).as_deref(), Ok(text), "{content_type}");
            }
        }
    }

    #[test]
    fn a_byte_order_mark_outranks_the_header() {
        for sent in [&b"\xff\xfe\x1c\xc1"[..], b"\xfe\xff\xc1\x1c", "\u{feff}서".as_bytes()] {
            for bytes in [sent, as_string(sent).as_bytes()] {
                assert_eq!(decode(bytes, "text/plain; charset=latin1").as_deref(), Ok("서"));
            }
        }
    }

    #[test]
    fn other_bytes_are_no_text() {
        assert_eq!(decode(b"\x89PNG\0", "image/png; charset=utf-8"), Err(5));
        assert_eq!(decode(b"caf\xe9", "text/plain"), Err(4));
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn no_declaration_makes_it_panic(start in "(<meta|<\\?xml|<!--|-->|charset|encoding|[=\"' >İ]|gbk){0,9}", rest: Vec<u8>) {
            let _ = decode(&[start.as_bytes(), &rest].concat(), "text/html");
            let _ = decode(&rest, &start);
        }
    }
}
