//! Other people's browsers: the built binary on real drivers, and on a real Selenium Grid.

mod direct;
mod grid;
mod selenium;
mod tour;
