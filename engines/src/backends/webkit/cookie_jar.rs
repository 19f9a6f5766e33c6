//! WebKit hides the `Set-Cookie` of a redirect or a service worker's request from its inspector, and under automation
//! it keeps its cookies in no file. So their hosts and paths are looked up in the heap of its network process. They only
//! tell where to ask: the cookies themselves come through the protocol, so a wrong find does no harm.

use std::{
    ffi::CStr,
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

use super::network_process;

/// The heap is usually under 1 MB, since WebKit's own objects live elsewhere.
const LARGEST_HEAP: usize = 64 << 20;
const WORD: usize = size_of::<usize>();

struct Heap {
    start: usize,
    bytes: Vec<u8>,
}

/// The host and path of each cookie of the browser with this home folder. Blocks.
pub fn places(home: &Path) -> io::Result<Vec<(String, String)>> {
    let heaps = network_process::find(home).into_iter().map(|process| Heap::of(&process));
    Ok(heaps.collect::<io::Result<Vec<_>>>()?.iter().flat_map(Heap::cookie_places).collect())
}

impl Heap {
    fn of(process: &Path) -> io::Result<Self> {
        let maps = fs::read_to_string(process.join("maps"))?;
        let ranges = maps.lines().filter(|line| line.ends_with("[heap]")).filter_map(|line| line.split(' ').next());
        let bounds = ranges.flat_map(|range| range.split('-')).filter_map(|hex| usize::from_str_radix(hex, 16).ok());
        let bounds: Vec<_> = bounds.collect();
        let (&start, &end) = bounds.first().zip(bounds.last()).ok_or_else(|| io::Error::other("it has no heap"))?;
        let (mut memory, mut bytes) = (File::open(process.join("mem"))?, Vec::new());
        memory.seek(SeekFrom::Start(start as u64))?;
        match memory.take((end - start).min(LARGEST_HEAP) as u64).read_to_end(&mut bytes) {
            // The heap may have shrunk meanwhile.
            Err(error) if bytes.is_empty() => Err(error),
            _ => Ok(Self { start, bytes }),
        }
    }

    fn text_at(&self, pointer: [u8; WORD]) -> Option<&CStr> {
        let offset = usize::from_ne_bytes(pointer).checked_sub(self.start)?;
        CStr::from_bytes_until_nul(self.bytes.get(offset..)?).ok()
    }

    /// A `SoupCookie` begins with pointers to its name, value, domain and path.
    fn cookie_places(&self) -> impl Iterator<Item = (String, String)> {
        self.bytes.as_chunks::<WORD>().0.windows(4).filter_map(|words| {
            let path = self.text_at(words[3])?.to_str().ok().filter(|path| path.starts_with('/'))?;
            self.text_at(words[0]).and(self.text_at(words[1]))?;
            let domain = self.text_at(words[2])?.to_str().ok()?.trim_start_matches('.');
            let host = if domain.contains(':') { format!("[{domain}]") } else { domain.to_owned() };
            // A cookie's domain is in its normal form, which little other text is.
            url::Host::parse(&host).is_ok_and(|parsed| parsed.to_string() == host).then(|| (host, path.to_owned()))
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const START: usize = 0x1000;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_cookie_is_found_among_other_words(
            noise in prop::collection::vec(prop_oneof![any::<usize>(), START..START + 400], 0..40),
            (domain, host) in prop::sample::select(vec![(".a.test", "a.test"), ("127.0.0.1", "127.0.0.1"), ("::1", "[::1]")]),
            path in "/[a-z/]{0,12}",
        ) {
            let mut bytes: Vec<u8> = noise.iter().flat_map(|word| word.to_ne_bytes()).collect();
            let mut next = START + bytes.len() + 4 * WORD;
            let texts = ["sid", "", domain, &path].map(|text| format!("{text}\0"));
            for text in &texts {
                bytes.extend(next.to_ne_bytes());
                next += text.len();
            }
            bytes.extend(texts.concat().bytes());
            let heap = Heap { start: START, bytes };
            prop_assert!(heap.cookie_places().any(|place| place == (host.into(), path.clone())));
        }
    }
}
