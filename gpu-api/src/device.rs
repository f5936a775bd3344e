//! The device, its queue, and the rule that keeps the host off memory in use.
//!
//! Submissions are numbered from 1 and finish in order. Each [`Guarded`] object notes the last one that names it, under
//! a lock that the host holds from the start of its wait to the end of its access.
//!
//! Only the handles that programs hold refer to the device. What a submission retains does not, so there is no cycle.

use crate::name::{Name, Places};
use crate::teardown::WaitsOnDrop;
use crate::{Error, Result, ensure, raw};
use gpu_core::limits::MAX_THREADS;
use gpu_core::owner::Owner;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Weak};
use std::time::Duration;

/// What runs shaders. Both give the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Machine code, on x86-64 with AVX2 and on 64-bit Arm.
    Jit,
    /// An interpreter, on any CPU.
    Interpreter,
}

/// The settings of a [`Device`]. What is not set here comes from the `TILEPIPE_` variables and the CPU.
#[derive(Clone, Debug, Default)]
pub struct DeviceDesc {
    threads: Option<usize>,
    backend: Option<Backend>,
    timeout: Option<Duration>,
    check: Option<bool>,
}

impl DeviceDesc {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many threads work at once, from 1 to 1024.
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// What runs shaders.
    #[must_use]
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend: Some(backend), ..self }
    }

    /// The CPU time after which one batch of invocations, or one workgroup, loses the device. Zero is no limit, and the
    /// default is 10 seconds.
    #[must_use]
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Whether shaders report their bad accesses, on stderr and to [`Device::take_findings`], and their prints.
    #[must_use]
    pub fn check(self, check: bool) -> Self {
        Self { check: Some(check), ..self }
    }
}

/// Something that both the host and the device touch.
pub(crate) struct Guarded<T: ?Sized> {
    /// The last submission that names it; 0 for none.
    last_use: Mutex<u64>,
    pub value: T,
}

impl Guarded<raw::Memory> {
    pub fn backing(self: &Arc<Self>) -> raw::Backing {
        raw::Backing { span: self.value.span(), hold: self.clone() }
    }
}

impl<T> Guarded<T> {
    pub fn new(value: T) -> Arc<Self> {
        Arc::new(Self { last_use: Mutex::new(0), value })
    }
}

/// What a submission needs to stay alive.
type Retained = Arc<dyn Send + Sync>;

struct Shared {
    /// First, so that its threads are joined before what they use is dropped.
    raw: raw::Device,
    /// The number of the last finished submission.
    finished: raw::Semaphore,
    /// The number of the last submission. Its lock makes numbers and queue order agree.
    submitted: Mutex<u64>,
    in_flight: Mutex<VecDeque<(u64, Retained)>>,
    owner: Owner,
    threads: usize,
    backend: Backend,
    shaders: Arc<raw::ShaderReader>,
    places: Arc<Places>,
}

/// A software GPU with one queue.
///
/// It starts no thread before its first work. Once it and all its objects are dropped, unfinished work is abandoned,
/// even an endless loop, and its threads are joined.
///
/// A [`PixelShader`](crate::PixelShader) and a kernel's printer run on those threads. They may drop any object, but a call
/// that would wait for their own device is an error.
#[derive(Clone)]
pub struct Device(Arc<WaitsOnDrop<Shared>>);

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Device").field("threads", &self.0.threads).field("backend", &self.0.backend).finish()
    }
}

impl Device {
    /// A device with the default settings.
    pub fn new() -> Result<Self> {
        Self::with_desc(&DeviceDesc::new())
    }

    /// A device with these settings.
    pub fn with_desc(desc: &DeviceDesc) -> Result<Self> {
        let mut config = raw::Config::from_env()?;
        if let Some(threads) = desc.threads {
            ensure!((1..=MAX_THREADS).contains(&threads), "a device takes 1 to {MAX_THREADS} threads, not {threads}");
            config.threads = threads;
        }
        config.check = desc.check.unwrap_or(config.check);
        config.timeout = desc.timeout.or(config.timeout);
        config.backend = match desc.backend {
            None => config.backend,
            Some(Backend::Interpreter) => raw::Backend::Interpreter,
            Some(Backend::Jit) if raw::Backend::best() == raw::Backend::Jit => raw::Backend::Jit,
            Some(Backend::Jit) => return Err(Error::Unsupported("the JIT on a CPU without AVX2".into())),
        };
        let owner = Owner::unique();
        config.owner = Some(owner);
        let places = Arc::<Places>::default();
        let mut shaders = raw::ShaderReader::new(&config);
        let known = places.clone();
        shaders.name_resource = Box::new(move |address| known.name_at(address));
        Ok(Self(Arc::new(WaitsOnDrop::new(Shared {
            owner,
            threads: config.threads,
            shaders: shaders.into(),
            places,
            backend: if config.backend == raw::Backend::Jit { Backend::Jit } else { Backend::Interpreter },
            raw: raw::Device::new(config)?,
            finished: raw::Semaphore::timeline(0),
            submitted: Mutex::new(0),
            in_flight: Mutex::default(),
        }))))
    }

    /// How many threads work at once.
    pub fn threads(&self) -> usize {
        self.0.threads
    }

    /// What runs shaders.
    pub fn backend(&self) -> Backend {
        self.0.backend
    }

    /// Waits for all work, and gives the bad accesses that [`DeviceDesc::check`] has found since the last call. Each
    /// instruction of a pipeline reports its first.
    pub fn take_findings(&self) -> Result<Vec<String>> {
        self.wait_idle().map(|()| self.0.shaders.take_findings())
    }

    /// Queues a submission, and keeps `retained` until it has finished.
    ///
    /// # Safety
    /// `retained` owns all that the submission names, in place and unchanging. What the host can reach of that is in
    /// `guarded`.
    pub(crate) unsafe fn enqueue<'a, T: ?Sized + 'a>(
        &self,
        mut submission: raw::Submission,
        guarded: impl Iterator<Item = &'a Arc<Guarded<T>>>,
        retained: Retained,
    ) -> Result<Fence> {
        self.release_finished();
        let shared: &Shared = &self.0;
        let mut submitted = shared.submitted.lock();
        *submitted += 1;
        let number = *submitted;
        submission.signal(&shared.finished, number);
        guarded.for_each(|guarded| *guarded.last_use.lock() = number);
        shared.in_flight.lock().push_back((number, retained));
        // SAFETY: `in_flight` keeps all that it names until it has signalled or the threads are joined. The host
        // reaches its memory only through `access`, which now waits.
        let queued = unsafe { shared.raw.queue(raw::QueueFamily::Graphics).submit(submission) };
        // The number is taken and will never be signalled, so only a loss can end the waits for it.
        queued.inspect_err(|error| shared.raw.lose(error.to_string()))?;
        Ok(Fence { device: self.clone(), number })
    }

    /// Sleeps until all submitted work is done.
    pub fn wait_idle(&self) -> Result<()> {
        self.check_may_wait()?;
        let last = *self.0.submitted.lock();
        self.wait_for(last, Duration::MAX).map(drop)
    }

    fn wait_for(&self, number: u64, timeout: Duration) -> Result<bool> {
        let is_done = self.has_finished_within(number, timeout)?;
        self.release_finished();
        Ok(is_done)
    }

    fn has_finished_within(&self, number: u64, timeout: Duration) -> Result<bool> {
        let has_finished = || self.0.finished.has_reached(number);
        if !timeout.is_zero() && !has_finished() {
            self.check_may_wait()?;
        }
        self.0.raw.wait_until(timeout, has_finished)
    }

    /// The device's own threads would wait for themselves.
    fn check_may_wait(&self) -> Result<()> {
        let is_own_thread = Owner::of_this_thread() == Some(self.0.owner);
        ensure!(!is_own_thread, "a pixel shader or a printer cannot wait for the device that runs it");
        Ok(())
    }

    /// No lock may be held: a recording can own a pixel shader or a printer, whose drop may call the device.
    fn release_finished(&self) {
        let has_finished = |(number, _): &(u64, _)| self.0.finished.has_reached(*number);
        loop {
            let mut in_flight = self.0.in_flight.lock();
            if !in_flight.front().is_some_and(has_finished) {
                return;
            }
            let recording = in_flight.pop_front();
            drop(in_flight);
            drop(recording);
        }
    }

    /// Runs `work` while neither the device nor another thread uses `guarded`, which is this device's.
    pub(crate) fn access<T, R>(&self, guarded: &Guarded<T>, work: impl FnOnce(&T) -> R) -> Result<R> {
        let last_use = match guarded.last_use.try_lock() {
            Some(last_use) => last_use,
            // Whoever holds the lock may be waiting for the device.
            None => self.check_may_wait().map(|()| guarded.last_use.lock())?,
        };
        while !self.has_finished_within(*last_use, Duration::MAX)? {}
        let result = work(&guarded.value);
        drop(last_use);
        self.release_finished();
        Ok(result)
    }

    pub(crate) fn directory(&self) -> &Arc<raw::Directory> {
        self.0.raw.directory()
    }

    pub(crate) fn shader_reader(&self) -> &Arc<raw::ShaderReader> {
        &self.0.shaders
    }

    pub(crate) fn label_memory(&self, memory: &Arc<Guarded<raw::Memory>>, name: &Name, label: &str) {
        name.set(label);
        if self.0.shaders.checks() {
            let span = memory.value.span();
            let start = span.start().addr();
            let memory: Weak<Guarded<raw::Memory>> = Arc::downgrade(memory);
            self.0.places.add(start..start + span.len(), memory, name.clone());
        }
    }

    pub(crate) fn raw(&self) -> &raw::Device {
        &self.0.raw
    }

    pub(crate) fn check_owns(&self, owner: &Self, what: &str) -> Result<()> {
        ensure!(Arc::ptr_eq(&self.0, &owner.0), "{what} belongs to another device");
        Ok(())
    }
}

/// Tells when one submission, and so every earlier one, is done.
#[derive(Clone, Debug)]
pub struct Fence {
    device: Device,
    number: u64,
}

impl Fence {
    /// Sleeps until the work is done.
    pub fn wait(&self) -> Result<()> {
        self.wait_timeout(Duration::MAX).map(drop)
    }

    /// Says whether the work is done within `timeout`, which may be zero.
    pub fn wait_timeout(&self, timeout: Duration) -> Result<bool> {
        self.device.wait_for(self.number, timeout)
    }
}
