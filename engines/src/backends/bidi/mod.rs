//! WebDriver BiDi. Only [`firefox`] knows how a browser is started; the rest needs just a WebSocket.

pub mod add_on;
pub mod attach;
mod chromium;
mod context;
mod cookies;
mod devices;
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
mod state;
mod wire;

pub use self::{
    context::proxy_address,
    state::{BidiContext, Session},
};
