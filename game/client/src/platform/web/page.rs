//! What `game/web/page.js` offers the game.

use wasm_bindgen::prelude::wasm_bindgen;

#[wasm_bindgen(js_namespace = groveback)]
extern "C" {
    pub fn canvas() -> web_sys::HtmlCanvasElement;
    /// Those of the page's address, each as `name` or `name=value`.
    pub fn parameters() -> Vec<String>;
    /// Pictures a second.
    #[wasm_bindgen(js_name = displayRate)]
    pub fn display_rate() -> u32;
    /// The first frame is drawn.
    pub fn reveal();
    /// The run is over, with this summary.
    pub fn finish(summary: &str);
    pub fn fail(cause: &str);
}

#[wasm_bindgen(js_namespace = console)]
extern "C" {
    pub fn warn(text: &str);
}
