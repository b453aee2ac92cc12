//! Tags, meters and snapshots.

use std::hint::black_box;

use hemiola_trace::{AllocationMeter, MemoryContext, MemorySnapshot, MemoryTag};

#[test]
fn a_block_stays_with_its_tag_when_it_grows_and_when_another_thread_frees_it() {
    let (outer, inner) = (MemoryTag::new("test/outer"), MemoryTag::new("test/outer/inner"));
    let scope = outer.enter();
    let mut block = {
        let _scope = inner.enter();
        black_box(vec![7_u8; 100])
    };
    block.reserve_exact(900);
    let own = black_box(Box::new([0_u8; 5]));
    drop(scope);
    assert_eq!((outer.live_bytes(), inner.live_bytes(), &block[..]), (own.len(), 1000, &[7; 100][..]));
    assert_eq!(MemorySnapshot::take().live_bytes_under("test/outer"), 1005);
    assert_eq!(MemorySnapshot::take().live_bytes_under("test/out"), 0);

    std::thread::spawn(move || drop(block)).join().unwrap();
    assert_eq!((inner.live_bytes(), inner.peak_bytes(), inner.allocations()), (0, 1000, 2));
}

#[test]
fn alignment_is_kept_and_a_refused_request_loses_nothing() {
    #[derive(Clone, Copy)]
    #[repr(align(4096))]
    struct Page(u8);

    let tag = MemoryTag::new("test/pages");
    let _scope = tag.enter();
    let mut pages = black_box(vec![Page(3)]);
    pages.reserve_exact(2);
    assert!(pages.try_reserve_exact(isize::MAX as usize / 8192).is_err());
    assert_eq!((pages.as_ptr().addr() % 4096, pages[0].0, tag.live_bytes()), (0, 3, 3 * 4096));
}

#[test]
fn a_meter_counts_only_the_threads_that_it_is_handed_to() {
    let (meter, tag) = (AllocationMeter::new(), MemoryTag::new("test/metered"));
    let context = {
        let _scope = meter.enter();
        MemoryContext::current()
    };
    let allocate = move |metered: bool| {
        let _meter = metered.then(|| context.enter());
        let _tag = tag.enter();
        black_box(vec![0_u8; 64])
    };
    let blocks = [true, false].map(|metered| std::thread::spawn(move || allocate(metered)).join().unwrap());
    assert_eq!((meter.allocations(), meter.live_bytes(), tag.live_bytes()), (1, 64, 128));
    drop(blocks);
    assert_eq!(meter.live_bytes(), 0);
}

#[test]
fn two_snapshots_find_a_planted_leak_among_busier_systems() {
    let systems = ["leak test/physics", "leak test/audio", "leak test/particles"].map(MemoryTag::new);
    let mut kept = [Vec::new(), Vec::new(), Vec::new()];
    let mut frame = || {
        for (index, (system, kept)) in systems.iter().zip(&mut kept).enumerate() {
            let _scope = system.enter();
            *kept = black_box(vec![1_u8; 200_000]);
            if index == 1 {
                black_box(vec![1_u8; 1000].leak());
            }
        }
    };
    frame();
    let before = MemorySnapshot::take();
    (0..50).for_each(|_| frame());
    let after = MemorySnapshot::take();

    let grown = after.growth_since(&before).into_iter().filter(|tag| tag.name.starts_with("leak test"));
    assert_eq!(grown.map(|tag| (tag.name, tag.bytes)).collect::<Vec<_>>(), [("leak test/audio", 50_000)]);
    assert!(after.attributed_share() > 0.0 && after.attributed_share() < 1.0);
    assert!(after.to_string().contains("leak test/audio"));
    assert_eq!(after.untracked_bytes().is_some(), cfg!(target_os = "linux"));
}
