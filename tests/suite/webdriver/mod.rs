//! Other people's browsers: the built binary on real drivers, and on a real Selenium Grid.

mod drivers;
mod grid;
mod selenium;
mod tour;
