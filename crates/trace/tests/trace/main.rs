//! Traces, captures and reports, through the library.

mod captures;
mod files;
mod games;
mod logs;
mod monado;
mod planted;
mod recorded;
mod shared_data;
mod spreadsheets;
mod support;
mod verdicts;
