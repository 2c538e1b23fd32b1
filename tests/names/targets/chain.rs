// chain.c in Rust. A volatile read after each call keeps it from becoming a jump.
use std::{ptr::read_volatile, thread, time::Duration};

#[inline(never)]
fn chain_inner() {
    println!("ready");
    thread::sleep(Duration::from_secs(600));
    unsafe { read_volatile(&1) };
}

#[inline(never)]
fn chain_middle() {
    chain_inner();
    unsafe { read_volatile(&2) };
}

#[inline(never)]
fn chain_outer() {
    chain_middle();
    unsafe { read_volatile(&3) };
}

fn main() {
    thread::spawn(chain_outer).join().unwrap();
}
