//! Compares paths eight bytes at a time.
//!
//! Thousands of paths share a long beginning. `Path` would parse it for each comparison, and musl's `memcmp`
//! takes one byte at a time.

use std::cmp::Ordering;
use std::path::Path;

/// The two bytes at which the paths first differ. `None` stands for a path's end.
fn first_difference(a: &Path, b: &Path) -> [Option<u8>; 2] {
    let [a, b] = [a, b].map(|path| path.as_os_str().as_encoded_bytes());
    let words = a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0);
    let start = 8 * words.take_while(|(a, b)| a == b).count();
    let bytes = a[start..].iter().zip(&b[start..]);
    let at = start + bytes.take_while(|(a, b)| a == b).count();
    [a, b].map(|path| path.get(at).copied())
}

/// The order of the paths' bytes.
pub fn byte_order(a: &Path, b: &Path) -> Ordering {
    let [a, b] = first_difference(a, b);
    a.cmp(&b)
}

/// The order of `Path`, for canonical paths: a folder comes just before all that is in it.
pub fn tree_order(a: &Path, b: &Path) -> Ordering {
    // No name holds a NUL, so a slash can take its place as the least byte.
    let [a, b] =
        first_difference(a, b).map(|byte| byte.map(|byte| if byte == b'/' { 0 } else { byte }));
    a.cmp(&b)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn they_agree_with_the_standard_orders(start in "(/a{1,9}){0,3}", a in "(/[a!-]{1,2}){1,3}", b in "(/[a!-]{1,2}){1,3}") {
            let (a, b) = (format!("{start}{a}"), format!("{start}{b}"));
            prop_assert_eq!(byte_order(a.as_ref(), b.as_ref()), a.cmp(&b));
            prop_assert_eq!(tree_order(a.as_ref(), b.as_ref()), Path::new(&a).cmp(b.as_ref()));
        }
    }
}
