//! The tests of project files, windows and the archive's bodies, through the public interface and in one binary.
#![cfg(test)]

mod body_reading;
mod body_writer;
mod mistakes;
mod start_file;
mod steps;
mod templates;
