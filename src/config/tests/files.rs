//! Config files.

use super::*;

#[test]
fn a_config_file_works_as_people_save_it() {
    let folder = Folder::new();
    let text = "\u{feff}{\r\n\"$schema\": \"x\", \"colorScheme\": \"Dark\", \"MAX_OUTPUT\": \"500\", \"locale\": \"ko_kr.UTF-8\",\r\n\
        \r\n\"viewport\": {\"width\": 800, \"height\": 600}, \"proxy\": null, \"allowedDomains\": [\"a.test\", \"*.b.test\"],\r\n\
        \"downloads-dir\": \"새 폴더\", \"profile\": \"~/profile\", \"deviceScaleFactor\": 2.0, \"noSandbox\": true}\r\n";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let config = parse(&["--config", &folder.file("config.json", bytes)], &[("HOME", "/home/a")]);
        assert_eq!((config.launch.color_scheme, config.snapshot_max_chars), (Some(ColorScheme::Dark), 500));
        assert_eq!((config.context.locale.as_deref(), config.context.viewport.width), (Some("ko-KR"), 800));
        assert_eq!((config.egress.policy.allowed_domains.len(), config.context.pixel_density), (2, 2));
        assert_eq!(config.downloads_dir, Some(folder.0.path().join("새 폴더")));
        assert_eq!(config.launch_options(EngineKind::Chromium).profile, Some("/home/a/profile".into()));
        assert!(!config.launch.sandbox);
    }
}

#[test]
fn a_broken_file_is_named_with_the_place_and_the_cause() {
    let folder = Folder::new();
    let refuses = |flag, content: &[u8], expected: &str| {
        let path = folder.file("broken.json", content);
        let message = failure(&[flag, &path], &[]);
        assert!(message.starts_with(&format!("{path}, {expected}")), "{message}");
    };
    let config = |content: &[u8], expected| refuses("--config", content, expected);
    config(b"{\n  \"viewprot\": 1\n}", r#"line 2, column 3: unknown key "viewprot"; the nearest is "viewport""#);
    config(b"{\n\"timeout\": \"5s\"}", r#"line 2, column 12: "timeout": "5s" is not a whole number of milli"#);
    config(b"{\"json\": [true]}", r#"line 1, column 10: "json": expected true or false"#);
    config(b"{\"allowedDomains\": []}", r#"line 1, column 20: "allowedDomains": the list is empty"#);
    config(b"{\"userAgent\": \"a\", \"user-agent\": \"b\"}", r#"line 1, column 20: "user-agent" sets"#);
    config(b"{\"json\": true,\n}", "line 2, column 1: trailing comma");
    config(b"// mine\n{}", "line 1, column 1: JSON has no comments");
    config(b"{\"session\": \"caf\xe9\"}", "line 1, column 17: this is not UTF-8");
    config(b"", "line 1, column 1: the file is empty");
    let state = |content: &[u8], expected| refuses("--storage-state", content, expected);
    state(b"{\"cookies\": [\n{\"name\": \"a\"}]}", "line 2, column 13: missing field `value`");
    state(b"[]", "line 1, column 1: invalid type: sequence, expected an object with");
    state(b"{\"origins\": [{\"origin\": \"a.test\"}]}", r#"line 1, column 33: "a.test" is not an origin"#);
    assert!(failure(&["--config", &folder.file("big.json", " ".repeat(2 << 20))], &[]).ends_with("limit of 1 MB"));
    assert!(failure(&["--config", &folder.file("deep.json", "[".repeat(99_999))], &[]).contains("deep.json, line 1"));
    for other in [r#"{"name": "a package"}"#, r#"{"Cookies": [], "origins": []}"#] {
        assert!(failure(&["--storage-state", &folder.file("other.json", other)], &[]).contains("\"cookies\""));
    }
}
