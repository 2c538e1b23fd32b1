/* Symbols as people write them. */
#pragma once

/*
 * A new string: the C++, Rust or D name behind a symbol, without its version, its hash or the marks
 * of a compiler's clones. One that is not mangled, or would be too long, comes back as it is.
 */
char *demangle(const char *symbol);
