//! WebDriver BiDi. Only [`firefox`] knows how a browser is started; the rest needs just a WebSocket.

pub mod attach;
mod chromium;
mod context;
mod cookies;
mod downloads;
mod emulation;
mod events;
pub mod firefox;
mod folder;
mod input;
mod navigation;
mod network;
mod page;
mod script;
mod session;
mod wire;

pub use self::{
    context::{BidiContext, proxy_address},
    session::Session,
};
