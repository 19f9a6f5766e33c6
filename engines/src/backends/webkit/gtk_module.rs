//! A GTK module for MiniBrowser, which puts HTTP authentication challenges to the server in place of WebKit's dialog.
//! It is a crate of its own: `build.rs` compiles it, and `http_auth.rs` loads it and answers it.
//!
//! Standard input is a socket. A challenge is one line: WebKit's number for the scheme, 1 for a retry or else 0, the
//! origin, and the URL of the view if that still waits for its document. The answer is a user name and a password,
//! each ended by a NUL. Two empty ones decline, and the page then gets the 401 response.

#![no_std]

use core::{
    ffi::{c_char, c_int, c_void},
    ptr::null_mut,
    sync::atomic::{AtomicPtr, Ordering::Relaxed},
};

type Pointer = *mut c_void;
type Handler = unsafe extern "C" fn(Pointer, Pointer) -> c_int;

const SOCKET: c_int = 0;
const PRIORITY_HIGH: c_int = -100;
/// WebKit keeps no copy that it could try again. libsoup still remembers the credentials that a site accepts.
const PERSISTENCE_NONE: c_int = 0;

static ANSWERS: AtomicPtr<c_void> = AtomicPtr::new(null_mut());

// The browser has loaded all of these.
unsafe extern "C" {
    safe fn abort() -> !;
    fn dprintf(file: c_int, format: *const c_char, ...) -> c_int;
    fn fdopen(file: c_int, mode: *const c_char) -> Pointer;
    fn free(memory: *mut c_char);
    fn getdelim(text: *mut *mut c_char, capacity: *mut usize, end: c_int, stream: Pointer) -> isize;
    fn unsetenv(name: *const c_char) -> c_int;

    fn g_free(memory: *mut c_char);
    fn g_idle_add_full(
        priority: c_int,
        run: unsafe extern "C" fn(Pointer) -> c_int,
        data: Pointer,
        end: Pointer,
    ) -> u32;
    fn g_signal_override_class_handler(signal: *const c_char, class: usize, handler: Handler);
    fn g_type_class_ref(class: usize) -> Pointer;

    fn webkit_authentication_request_authenticate(request: Pointer, credential: Pointer);
    fn webkit_authentication_request_get_scheme(request: Pointer) -> c_int;
    fn webkit_authentication_request_get_security_origin(request: Pointer) -> Pointer;
    fn webkit_authentication_request_is_for_proxy(request: Pointer) -> c_int;
    fn webkit_authentication_request_is_retry(request: Pointer) -> c_int;
    fn webkit_credential_free(credential: Pointer);
    fn webkit_credential_new(username: *const c_char, password: *const c_char, persistence: c_int) -> Pointer;
    fn webkit_security_origin_to_string(origin: Pointer) -> *mut c_char;
    fn webkit_security_origin_unref(origin: Pointer);
    fn webkit_web_resource_get_response(resource: Pointer) -> Pointer;
    fn webkit_web_view_get_main_resource(view: Pointer) -> Pointer;
    fn webkit_web_view_get_type() -> usize;
    fn webkit_web_view_get_uri(view: Pointer) -> *const c_char;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gtk_module_init(_argc: Pointer, _argv: Pointer) {
    unsafe {
        // Web processes use GTK too.
        unsetenv(c"GTK_MODULES".as_ptr());
        ANSWERS.store(fdopen(SOCKET, c"r".as_ptr()), Relaxed);
        // WebKit must not be set up before GTK is.
        g_idle_add_full(PRIORITY_HIGH, replace_dialog, null_mut(), null_mut());
    }
}

unsafe extern "C" fn replace_dialog(_: Pointer) -> c_int {
    unsafe {
        g_type_class_ref(webkit_web_view_get_type());
        g_signal_override_class_handler(c"authenticate".as_ptr(), webkit_web_view_get_type(), authenticate);
    }
    0
}

unsafe extern "C" fn authenticate(view: Pointer, request: Pointer) -> c_int {
    unsafe {
        let is_asked = webkit_authentication_request_is_for_proxy(request) == 0 && ask(view, request);
        let credential = if is_asked { read_answer() } else { null_mut() };
        webkit_authentication_request_authenticate(request, credential);
        if !credential.is_null() {
            webkit_credential_free(credential);
        }
    }
    1
}

unsafe fn ask(view: Pointer, request: Pointer) -> bool {
    unsafe {
        let origin = webkit_authentication_request_get_security_origin(request);
        if origin.is_null() {
            return false;
        }
        let (name, document) = (webkit_security_origin_to_string(origin), webkit_web_view_get_main_resource(view));
        let waits = document.is_null() || webkit_web_resource_get_response(document).is_null();
        let text = |text: *const c_char| if text.is_null() { c"".as_ptr() } else { text };
        let written = dprintf(
            SOCKET,
            c"%d %d %s %s\n".as_ptr(),
            webkit_authentication_request_get_scheme(request),
            webkit_authentication_request_is_retry(request),
            text(name),
            text(if waits { webkit_web_view_get_uri(view) } else { null_mut() }),
        );
        g_free(name);
        webkit_security_origin_unref(origin);
        written > 0
    }
}

unsafe fn read_answer() -> Pointer {
    let (mut username, mut password) = (null_mut(), null_mut());
    unsafe {
        let read = |field| getdelim(field, &mut 0, 0, ANSWERS.load(Relaxed));
        // Each length counts the NUL.
        let credential = match (read(&raw mut username), read(&raw mut password)) {
            (..1, _) | (_, ..1) | (1, 1) => null_mut(),
            _ => webkit_credential_new(username, password, PERSISTENCE_NONE),
        };
        free(username);
        free(password);
        credential
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    abort()
}
