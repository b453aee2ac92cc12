//! Fonts, colours and the few widgets that the panels share.

use std::sync::Arc;

use egui::{
    Color32, Context, FontData, FontDefinitions, FontFamily, Frame, Margin, Rect, Sense, Shadow, Stroke, Ui, vec2,
};

pub const TEXT: Color32 = Color32::from_rgb(246, 241, 226);
pub const FAINT: Color32 = Color32::from_rgb(176, 188, 176);
pub const GOLD: Color32 = Color32::from_rgb(255, 208, 96);
pub const GREEN: Color32 = Color32::from_rgb(132, 204, 104);
pub const RED: Color32 = Color32::from_rgb(255, 124, 104);
pub const BLUE: Color32 = Color32::from_rgb(112, 176, 240);
pub const VIOLET: Color32 = Color32::from_rgb(200, 150, 240);
pub const WELL: Color32 = Color32::from_rgb(12, 18, 18);
const CONTROL: Color32 = Color32::from_rgb(58, 78, 70);
const PANEL: Color32 = Color32::from_rgba_premultiplied(18, 28, 26, 222);

pub fn apply(context: &Context) {
    let mut fonts = FontDefinitions::empty();
    let faces = [
        (FontFamily::Proportional, epaint_default_fonts::UBUNTU_LIGHT),
        (FontFamily::Monospace, epaint_default_fonts::HACK_REGULAR),
    ];
    for (family, face) in faces {
        fonts.font_data.insert(family.to_string(), Arc::new(FontData::from_static(face)));
        fonts.families.insert(family.clone(), vec![family.to_string()]);
    }
    context.set_fonts(fonts);
    context.set_theme(egui::Theme::Dark);
    context.global_style_mut(|style| {
        style.interaction.selectable_labels = false;
        style.visuals.override_text_color = Some(TEXT);
        style.visuals.window_fill = WELL;
        style.visuals.window_stroke = Stroke::NONE;
        // A blurred shadow is a second coat of blending, which a software driver pays for by the pixel.
        style.visuals.window_shadow = Shadow::NONE;
        style.visuals.popup_shadow = Shadow::NONE;
        style.visuals.widgets.inactive.weak_bg_fill = CONTROL;
        style.visuals.widgets.inactive.bg_fill = CONTROL;
        style.visuals.selection.bg_fill = Color32::from_rgb(66, 112, 62);
    });
}

pub fn panel() -> Frame {
    Frame::new().fill(PANEL).corner_radius(8).inner_margin(Margin::symmetric(12, 8))
}

/// A bar that is `share` full.
pub fn bar(ui: &mut Ui, width: f32, share: f32, color: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(width, 8.0), Sense::hover());
    ui.painter().rect_filled(rect, 2, WELL);
    ui.painter().rect_filled(Rect::from_min_size(rect.min, vec2(width * share.clamp(0.0, 1.0), 8.0)), 2, color);
}

/// A table's row of headings.
pub fn headings(ui: &mut Ui, names: &[&str]) {
    for &name in names {
        ui.colored_label(FAINT, name);
    }
    ui.end_row();
}
