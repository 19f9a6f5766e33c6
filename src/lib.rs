//! An MCP server that lets AI agents use stock Chromium, Firefox and WebKit.
