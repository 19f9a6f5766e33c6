use std::{fs, path::Path};

use engines::Cookie;
use proptest::prelude::*;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{
    state::{CookieKey, StoredCookie},
    *,
};

const PLAYWRIGHT_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/login/playwright-state.json");

fn store_in(folder: &TempDir, key: Option<&str>) -> StateFile {
    let key = key.map(|digits| digits.repeat(64).parse().unwrap());
    StateFile { path: folder.path().join("sessions/state.json"), key, only_session_cookies: false, hides_folder: false }
}

fn fill(store: &StateFile) -> StorageState {
    let state = StorageState::read(Path::new(PLAYWRIGHT_FILE)).unwrap();
    store.update(|stored| stored.fill_from(&state)).unwrap();
    state
}

fn json_at(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn a_playwright_file_is_written_back_with_every_field() {
    let folder = TempDir::new().unwrap();
    let store = store_in(&folder, None);
    let state = fill(&store);
    assert_eq!(json_at(&store.path), json_at(PLAYWRIGHT_FILE));

    let sid = state.cookies.iter().filter_map(StoredCookie::to_restore).find(|cookie| cookie.name == "sid").unwrap();
    let changes = Changes {
        cookies: vec![Cookie { name: "chip".into(), ..sid.clone() }],
        deleted_cookies: [CookieKey::of(&sid)].into(),
        local_storage: vec![(state.origins[0].origin.clone(), Vec::new())],
        databases: Vec::new(),
    };
    store.update(|stored| drop(stored.apply(&changes))).unwrap();
    let saved = json_at(&store.path);
    let named = |name| saved["cookies"].as_array().unwrap().iter().filter(move |cookie| cookie["name"] == name);
    assert_eq!(named("sid").count(), 0);
    assert_eq!(named("chip").map(|cookie| cookie["partitionKey"].is_string()).collect::<Vec<_>>(), [true, false]);
    assert_eq!(saved["origins"][0]["localStorage"], json!([]));
    assert_eq!(saved["origins"][0]["indexedDB"][0]["name"], "auth");
}

#[test]
fn a_cookie_is_read_as_people_write_it() {
    let read = |same_site: &str, expires: Value| {
        let cookie =
            json!({"name": "a", "value": "1", "domain": ".Example.COM", "sameSite": same_site, "expires": expires});
        serde_json::from_value::<StoredCookie>(cookie).map(|cookie| cookie.to_restore().unwrap())
    };
    let cookie = read(" STRICT ", json!("4102444800")).unwrap();
    assert_eq!((&*cookie.domain, &*cookie.path), (".example.com", "/"));
    assert_eq!((cookie.same_site, cookie.expires), (Some(engines::SameSite::Strict), Some(4_102_444_800.0)));
    assert_eq!(read("lax", Value::Null).unwrap().expires, None);
    assert!(read("Lax", json!(4_102_444_800_000_u64)).unwrap_err().to_string().contains("in seconds"));
}

#[test]
fn a_partition_is_read_as_tools_write_it_and_written_as_playwright_takes_it() {
    let read = |key: Value, secure: bool| {
        let cookie = json!({"name": "a", "value": "1", "domain": "chat.test", "secure": secure, "partitionKey": key});
        serde_json::from_value::<StoredCookie>(cookie).unwrap().to_restore().unwrap()
    };
    let under_shop =
        Some(engines::Partition::Site { top_level_site: "https://shop.test".into(), has_cross_site_ancestor: true });
    for key in [json!("https://www.Shop.test:8443/"), json!({"topLevelSite": "https://shop.test"})] {
        assert_eq!(read(key, true).partition, under_shop);
    }
    assert_eq!(read(json!(""), true).partition, None);
    assert_eq!(read(json!(5), true).partition, Some(engines::Partition::Unknown));

    let insecure = StoredCookie::from(&read(json!("https://shop.test"), false));
    assert_eq!(json!(insecure).get("partitionKey"), None);
    assert_eq!(insecure.to_restore().unwrap().partition, under_shop);
}

#[test]
fn the_largest_databases_make_room() {
    let database = |name: &str, megabytes: usize| {
        let stores = json!([{"name": "all", "records": [{"key": 1, "value": "x".repeat(megabytes << 20)}]}]);
        let text = json!({"name": name, "version": 1, "stores": stores}).to_string();
        ("https://shop.test".into(), name.into(), Some(serde_json::from_str(&text).unwrap()))
    };
    let databases = vec![database("cache", 20), database("auth", 0), database("mail", 13)];
    let mut state = StorageState::default();
    let left_out = state.apply(&Changes { databases, ..Changes::default() });
    let left_out: Vec<_> = left_out.iter().map(|it| &it.what).collect();
    assert_eq!(left_out, ["the IndexedDB database \"cache\" of https://shop.test"]);
    assert_eq!(state.origins[0].indexed_db.iter().map(|it| &it.name).collect::<Vec<_>>(), ["auth", "mail"]);
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_saved_state() {
    use std::os::unix::fs::PermissionsExt;
    let folder = TempDir::new().unwrap();
    let store = store_in(&folder, None);
    fill(&store);
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&store.path), mode(store.path.parent().unwrap())), (0o600, 0o700));
}

#[test]
fn a_key_seals_a_file_and_no_other_opens_or_replaces_it() {
    let folder = TempDir::new().unwrap();
    let state = fill(&store_in(&folder, None));
    let sealed = store_in(&folder, Some("a"));
    sealed.update(|_| {}).unwrap();
    let text = fs::read_to_string(&sealed.path).unwrap();
    assert!(text.contains("\"sealedVersion\": 1") && !text.contains("s3cr3t"));
    assert_eq!(sealed.read().unwrap().0, state);

    let newer = text.replace("\"sealedVersion\": 1", "\"sealedVersion\": 2");
    for (text, key, cause) in [
        (&*text, Some("b"), "is not the key"),
        (&text, None, "give the key"),
        (&newer, Some("a"), "a newer"),
        (&text[..99], Some("a"), "line 4"),
    ] {
        fs::write(&sealed.path, text).unwrap();
        let error = store_in(&folder, key).update(|stored| stored.cookies.clear()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(fs::read_to_string(&sealed.path).unwrap(), text);
    }
}

#[test]
fn a_profile_has_one_holder_at_a_time() {
    let folder = TempDir::new().unwrap();
    let [ours, theirs] = [(); 2].map(|()| Profile::new(folder.path().join("profile")));
    let locks = (ours.claim().unwrap(), ours.claim().unwrap());
    let error = theirs.claim().unwrap_err().to_string();
    assert!(error.contains(&format!("(pid {})", std::process::id())) && error.contains("--user-data-dir"), "{error}");
    drop(locks);
    theirs.claim().unwrap();
}

#[cfg(unix)]
#[test]
fn a_lock_that_a_crashed_chromium_left_does_not_block() {
    // No such process, and one that is no browser.
    for pid in [i32::MAX as u32, std::process::id()] {
        let folder = TempDir::new().unwrap();
        std::os::unix::fs::symlink(format!("my-host-{pid}"), folder.path().join("SingletonLock")).unwrap();
        Profile::new(folder.path().into()).claim().unwrap();
    }
}

#[test]
fn engines_never_share_a_profile_folder() {
    let folder = TempDir::new().unwrap();
    let profile = Profile::new(folder.path().into());
    let at_top = || EngineKind::ALL.map(|engine| profile.folder_of(engine) == folder.path());
    assert_eq!(at_top(), [true, false, false]);
    fs::write(folder.path().join("prefs.js"), "").unwrap();
    assert_eq!(at_top(), [false, true, false]);
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn each_pair_of_names_has_its_own_file_in_the_folder(names in prop::array::uniform4("[aA./\\\\@%:\0한]{0,3}")) {
        let file = |name: &String, id| NamedState { name: name.clone(), folder: "state".into() }.file(id).unwrap();
        let (first, second) = (file(&names[0], &names[1]), file(&names[2], &names[3]));
        prop_assert_eq!(first.parent(), Some(Path::new("state")));
        let is_same_file = first.to_string_lossy().to_lowercase() == second.to_string_lossy().to_lowercase();
        prop_assert_eq!(is_same_file, names[..2] == names[2..]);
    }
}
