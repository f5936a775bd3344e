//! The floating-point control word. An application may have changed its own, and no result of ours may show it.

/// A thread's rounding, its treatment of denormals, and the exceptions that trap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode(u32);

impl FloatMode {
    /// What Rust assumes.
    pub const DEFAULT: Self = Self(if cfg!(target_arch = "x86_64") { 0x1f80 } else { 0 });
    /// Rounds up and flushes denormals. It stands for an application's own in tests.
    pub const UNUSUAL: Self = Self(if cfg!(target_arch = "x86_64") { 0xdfc0 } else { 0x0140_0000 });

    /// This thread's.
    #[inline]
    pub fn current() -> Self {
        #[allow(unused_mut)]
        let mut word = 0u64;
        // SAFETY: these write only `word`.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            std::arch::asm!("stmxcsr [{}]", in(reg) &mut word, options(nostack, preserves_flags));
            #[cfg(target_arch = "aarch64")]
            std::arch::asm!("mrs {}, fpcr", out(reg) word, options(nostack, preserves_flags));
        }
        // On x86, the six lowest bits only tell which exceptions have happened.
        Self(word as u32 & if cfg!(target_arch = "x86_64") { !0x3f } else { !0 })
    }

    /// # Safety
    /// Rust computes with floats only under the default.
    unsafe fn set(self) {
        // SAFETY: only the control word changes, and the caller computes no float under an unusual one.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            std::arch::asm!("ldmxcsr [{}]", in(reg) &self.0, options(nostack));
            #[cfg(target_arch = "aarch64")]
            std::arch::asm!("msr fpcr, {}", in(reg) u64::from(self.0), options(nostack));
        }
    }

    /// Runs `work` in this mode, and then puts the thread's own back.
    ///
    /// # Safety
    /// Unless this is the default, `work` computes with floats only inside [`with_default`].
    #[inline]
    pub unsafe fn during<R>(self, work: impl FnOnce() -> R) -> R {
        struct Restore(FloatMode);
        impl Drop for Restore {
            fn drop(&mut self) {
                // SAFETY: it is the mode that the caller runs in.
                unsafe { self.0.set() }
            }
        }
        /// The compiler could move arithmetic that it sees across the change of mode.
        #[inline(never)]
        fn apart<R>(work: impl FnOnce() -> R) -> R {
            std::hint::black_box(std::hint::black_box(work)())
        }
        let own = Self::current();
        let _restore = (own != self).then(|| {
            // SAFETY: the caller computes no float until the default mode is back.
            unsafe { self.set() };
            Restore(own)
        });
        apart(work)
    }
}

/// Runs `work` in the default mode, on a thread that is the application's.
#[inline]
pub fn with_default<R>(work: impl FnOnce() -> R) -> R {
    // SAFETY: it is the default.
    unsafe { FloatMode::DEFAULT.during(work) }
}

/// Gives a thread of ours the default mode, in place of the one that it inherited.
pub fn reset() {
    // SAFETY: it is the default.
    unsafe { FloatMode::DEFAULT.set() }
}
