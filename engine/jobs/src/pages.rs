//! A hint to the system's memory manager.

/// Below this, a buffer may not hold one whole huge page.
const WORTH_ASKING: usize = 3 << 20;

/// Asks for a large list to be backed by huge pages, so that visiting it out of order seldom misses the TLB.
///
/// Call it after reserving and before filling: memory that is already written changes over only gradually. It does
/// nothing for less than 3 MiB of capacity, where transparent huge pages are off, or on systems other than Linux.
pub fn prefer_huge_pages<T>(list: &Vec<T>) {
    let bytes = list.capacity() * size_of::<T>();
    if bytes >= WORTH_ASKING {
        advise(list.as_ptr().cast(), bytes);
    }
}

#[cfg(target_os = "linux")]
fn advise(start: *const u8, bytes: usize) {
    // SAFETY: `sysconf` only reads a constant.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) }.max(1) as usize;
    // Rounding outwards covers the allocator's whole mapping. Advice on a part would split it, and growing would copy.
    let lead = start.addr() % page;
    // SAFETY: this advice changes neither the contents nor the protection of any page. A refusal changes nothing.
    unsafe { libc::madvise(start.wrapping_sub(lead).cast_mut().cast(), lead + bytes, libc::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
fn advise(_start: *const u8, _bytes: usize) {}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    /// Whether the mapping that holds the middle of `list` has the `hg` flag.
    fn is_advised(list: &[u8]) -> bool {
        let middle = list[list.len() / 2..].as_ptr().addr();
        let holds = |line: &str| {
            let (start, end) = line.split(' ').next()?.split_once('-')?;
            Some((usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?).contains(&middle))
        };
        let maps = std::fs::read_to_string("/proc/self/smaps").unwrap();
        let flags = maps.lines().skip_while(|line| holds(line) != Some(true)).find(|line| line.starts_with("VmFlags"));
        flags.unwrap().split(' ').any(|flag| flag == "hg")
    }

    #[test]
    fn a_large_list_is_advised_and_keeps_its_contents() {
        let list = vec![7_u8; 64 << 20];
        assert!(!is_advised(&list));
        prefer_huge_pages(&list);
        assert_eq!(is_advised(&list), std::path::Path::new("/sys/kernel/mm/transparent_hugepage").exists());
        assert!(list.iter().all(|&byte| byte == 7));
    }
}
