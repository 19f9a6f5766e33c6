//! The mouse at coordinates.

use engines::Point;

use super::input::ButtonName;
use crate::{
    page::{Direction, Gesture},
    tools::prelude::*,
};

#[rustfmt::skip]
pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new::<Mouse>("mouse", "Mouse", DEV,
            "Use the mouse at viewport coordinates, for canvases and maps. To drag: down, move, up. For elements, use browser_click."),
    ]
}

const DEFAULT_WHEEL_PIXELS: u32 = 120;
const MOST_WHEEL_PIXELS: u32 = 100_000;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Mouse {
    action: Action,
    /// CSS pixels from the viewport's left. By default the mouse stays where this tool left it
    x: Option<u32>,
    /// From its top
    y: Option<u32>,
    button: Option<ButtonName>,
    #[serde(default)]
    double_click: bool,
    /// Of the wheel; down by default
    direction: Option<Direction>,
    /// Pixels to turn the wheel; 120 by default
    amount: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Move,
    Down,
    Up,
    Click,
    Wheel,
}

impl Operation for Mouse {
    const SPEC: Spec = Spec {
        effect: Acts,
        categories: &[],
        reveals: Anything,
        flow: Step,
        trace: Shown,
        roles: &[("x", Positional), ("y", Positional)],
    };

    fn more_categories(&self) -> &'static [Category] {
        match self.action {
            Action::Move => &[Category::Interact],
            Action::Down | Action::Up | Action::Click => &[Category::Click],
            Action::Wheel => &[Category::Scroll],
        }
    }

    async fn run(self, call: &mut Call<'_>) -> Result<Output> {
        let point = match (self.x, self.y) {
            (Some(x), Some(y)) => Some(Point { x: x.into(), y: y.into() }),
            (None, None) if !matches!(self.action, Action::Move) => None,
            _ => invalid!("Give both `x` and `y`."),
        };
        let button = self.button.map(Into::into).unwrap_or_default();
        let gesture = match self.action {
            Action::Move => Gesture::Move,
            Action::Down => Gesture::Down(button),
            Action::Up => Gesture::Up,
            Action::Click => Gesture::Click { button, double: self.double_click },
            Action::Wheel => {
                let amount @ 1..=MOST_WHEEL_PIXELS = self.amount.unwrap_or(DEFAULT_WHEEL_PIXELS) else {
                    invalid!("`amount` is from 1 to {MOST_WHEEL_PIXELS} pixels.")
                };
                let amount = f64::from(amount);
                match self.direction.unwrap_or(Direction::Down) {
                    Direction::Up => Gesture::Wheel { dx: 0.0, dy: -amount },
                    Direction::Down => Gesture::Wheel { dx: 0.0, dy: amount },
                    Direction::Left => Gesture::Wheel { dx: -amount, dy: 0.0 },
                    Direction::Right => Gesture::Wheel { dx: amount, dy: 0.0 },
                }
            }
        };
        let tab = call.session.tab().await?;
        call.act(&tab, tab.gesture(gesture, point)).await
    }
}
