//! Keeping the game thread and the workers on different cores.

use std::io;
use std::marker::PhantomData;

use crate::Jobs;
pub(crate) use os::{ThreadId, this_thread};

/// Gives the threads their former cores back when it drops. From [`Jobs::pin_threads`].
#[must_use = "the threads are unpinned when this drops"]
pub struct Pinned {
    former: Vec<(ThreadId, os::Cores)>,
    /// Keeps the workers alive, so that their ids still name them.
    _jobs: Jobs,
    on_the_game_thread: PhantomData<*const ()>,
}

pub(crate) fn pin(jobs: Jobs, workers: &[ThreadId]) -> io::Result<Pinned> {
    let (mine, others) = os::split_cores()?;
    let mut pinned = Pinned { former: Vec::new(), _jobs: jobs, on_the_game_thread: PhantomData };
    for (thread, cores) in workers.iter().map(|&worker| (worker, &others)).chain([(this_thread(), &mine)]) {
        pinned.former.push((thread, os::cores_of(thread)?));
        os::set_cores(thread, cores)?;
    }
    Ok(pinned)
}

impl Drop for Pinned {
    fn drop(&mut self) {
        for (thread, cores) in &self.former {
            // Fails only if those cores have since been taken from the process, and then the system has moved it.
            let _ = os::set_cores(*thread, cores);
        }
    }
}

impl std::fmt::Debug for Pinned {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pinned").field("threads", &self.former.len()).finish_non_exhaustive()
    }
}

#[cfg(target_os = "linux")]
mod os {
    use std::{io, mem};

    pub(crate) type ThreadId = libc::pid_t;
    pub(super) type Cores = libc::cpu_set_t;

    pub(crate) fn this_thread() -> ThreadId {
        // SAFETY: takes no arguments and cannot fail.
        unsafe { libc::gettid() }
    }

    /// The core that this thread is on, and the others that it may use.
    pub(super) fn split_cores() -> io::Result<(Cores, Cores)> {
        let (mut mine, mut others) = (no_cores(), cores_of(this_thread())?);
        // SAFETY: these read and write only the sets that they are given, and check the core's number against them.
        let left = unsafe {
            let core = check(libc::sched_getcpu())?;
            libc::CPU_SET(core, &mut mine);
            libc::CPU_CLR(core, &mut others);
            libc::CPU_COUNT(&others)
        };
        if left == 0 {
            let reason = "this thread may use only one core, or is pinned already, so none is left for the workers";
            return Err(io::Error::new(io::ErrorKind::Unsupported, reason));
        }
        Ok((mine, others))
    }

    pub(super) fn cores_of(thread: ThreadId) -> io::Result<Cores> {
        let mut cores = no_cores();
        // SAFETY: the size is that of the set.
        check(unsafe { libc::sched_getaffinity(thread, size_of::<Cores>(), &mut cores) }).map(|_| cores)
    }

    pub(super) fn set_cores(thread: ThreadId, cores: &Cores) -> io::Result<()> {
        // SAFETY: the size is that of the set.
        check(unsafe { libc::sched_setaffinity(thread, size_of::<Cores>(), cores) }).map(drop)
    }

    fn no_cores() -> Cores {
        // SAFETY: the set is an array of integers, and all zeros is the empty set.
        unsafe { mem::zeroed() }
    }

    fn check(result: libc::c_int) -> io::Result<usize> {
        usize::try_from(result).map_err(|_| io::Error::last_os_error())
    }
}

#[cfg(not(target_os = "linux"))]
mod os {
    use std::io;

    #[derive(Clone, Copy)]
    pub(crate) struct ThreadId;
    pub(super) struct Cores;

    pub(crate) fn this_thread() -> ThreadId {
        ThreadId
    }

    pub(super) fn split_cores() -> io::Result<(Cores, Cores)> {
        unsupported()
    }

    pub(super) fn cores_of(_: ThreadId) -> io::Result<Cores> {
        unsupported()
    }

    pub(super) fn set_cores(_: ThreadId, _: &Cores) -> io::Result<()> {
        unsupported()
    }

    fn unsupported<T>() -> io::Result<T> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "threads can be pinned on Linux only"))
    }
}
