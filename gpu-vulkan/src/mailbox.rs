//! Holds the driver's messages until a thread of the application can take them to its messengers.
//!
//! - Vulkan runs a callback only on a thread that is making a call, but our threads and our locks make messages too.
//!   So every message waits here, and each call delivers as its last step, when it holds no lock.
//! - Every messenger of the process hears all messages.

use ash::vk::{self, DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Kind};
use gpu_core::report::{self, Level};
use parking_lot::Mutex;
use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// The most bytes of prints that wait. Warnings and errors have as much again, so that prints cannot crowd them out.
const MAX_PRINT_BYTES: usize = 4 << 20;

static MAILBOX: Mutex<Mailbox> = Mutex::new(Mailbox { messengers: Vec::new(), letters: Vec::new(), bytes: 0 });
/// Spares the other calls the lock. A wait that has seen a batch end also sees what the batch stored here.
static HAS_LETTERS: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// Whether this thread is inside [`keeping_own`]. Its address names the thread.
    static KEEPS_OWN: Cell<bool> = const { Cell::new(false) };
}

/// A callback of the application, and what it wants to hear.
struct Messenger {
    severities: Severity,
    kinds: Kind,
    callback: vk::PFN_vkDebugUtilsMessengerCallbackEXT,
    user_data: *mut c_void,
    /// The messages for which there was no room, since it was last told of them.
    missed: AtomicU64,
}

// SAFETY: the pointer is only handed to the callback, which must take it on any thread of the application.
unsafe impl Send for Messenger {}
// SAFETY: as for `Send`.
unsafe impl Sync for Messenger {}

impl Messenger {
    fn wants(&self, severity: Severity, kinds: Kind) -> bool {
        self.severities.intersects(severity) && self.kinds.intersects(kinds)
    }

    fn call(&self, severity: Severity, kinds: Kind, data: &vk::DebugUtilsMessengerCallbackDataEXT) {
        if let Some(callback) = self.callback.filter(|_| self.wants(severity, kinds)) {
            // SAFETY: the callback and its data are valid until the subscription ends, which waits for all who hold `self`.
            unsafe { callback(severity, kinds, data, self.user_data) };
        }
    }

    fn tell(&self, level: Level, message: &CStr) {
        let (severity, kinds) = classify(level);
        let data = vk::DebugUtilsMessengerCallbackDataEXT::default().message_id_name(c"tilepipe").message(message);
        self.call(severity, kinds, &data);
    }

    fn tell_of_missed(&self) {
        let count = self.missed.swap(0, Relaxed);
        if count > 0 {
            let text = format!("{count} messages found no room to wait for a Vulkan call, and are only on stderr\0");
            self.tell(Level::Warning, c_text(&text));
        }
    }
}

fn classify(level: Level) -> (Severity, Kind) {
    match level {
        Level::Output => (Severity::INFO, Kind::GENERAL),
        Level::Warning => (Severity::WARNING, Kind::GENERAL),
        Level::Error => (Severity::ERROR, Kind::GENERAL | Kind::VALIDATION),
    }
}

fn c_text(text: &str) -> &CStr {
    CStr::from_bytes_until_nul(text.as_bytes()).expect("a zero byte was added")
}

/// One message for one messenger.
struct Letter {
    messenger: Arc<Messenger>,
    level: Level,
    /// It ends with a zero byte.
    text: String,
    /// The thread that must deliver it, unless any may.
    thread: Option<usize>,
}

struct Mailbox {
    messengers: Vec<Arc<Messenger>>,
    /// The oldest comes first.
    letters: Vec<Letter>,
    /// What the letters take.
    bytes: usize,
}

fn letter_bytes(text_bytes: usize) -> usize {
    size_of::<Letter>() + text_bytes
}

fn this_thread() -> usize {
    KEEPS_OWN.with(|flag| std::ptr::from_ref(flag).addr())
}

fn hear(level: Level, message: &str) {
    let (severity, kinds) = classify(level);
    let limit = if level == Level::Output { MAX_PRINT_BYTES } else { 2 * MAX_PRINT_BYTES };
    let thread = KEEPS_OWN.get().then(this_thread);
    let Mailbox { messengers, letters, bytes } = &mut *MAILBOX.lock();
    for messenger in messengers.iter().filter(|messenger| messenger.wants(severity, kinds)) {
        let mut text = String::new();
        if *bytes >= limit || letters.try_reserve(1).is_err() || text.try_reserve_exact(message.len() + 1).is_err() {
            messenger.missed.fetch_add(1, Relaxed);
            continue;
        }
        text.push_str(message);
        text.push('\0');
        *bytes += letter_bytes(text.len());
        letters.push(Letter { messenger: messenger.clone(), level, text, thread });
        HAS_LETTERS.store(true, Relaxed);
    }
}

/// Delivers the waiting letters that are `chosen`. Those that come meanwhile are left, so a busy shader holds no one up.
#[cold]
fn deliver_where(chosen: impl Fn(&Letter) -> bool) {
    let mut mailbox = MAILBOX.lock();
    // All are taken as a rule, which needs no memory: the message may be that there is none.
    let taken: Vec<_> = if mailbox.letters.iter().all(&chosen) {
        std::mem::take(&mut mailbox.letters)
    } else {
        mailbox.letters.extract_if(.., |letter| chosen(letter)).collect()
    };
    mailbox.bytes -= taken.iter().map(|letter| letter_bytes(letter.text.len())).sum::<usize>();
    HAS_LETTERS.store(!mailbox.letters.is_empty(), Relaxed);
    drop(mailbox);
    for letter in &taken {
        letter.messenger.tell(letter.level, c_text(&letter.text));
    }
    for letter in &taken {
        letter.messenger.tell_of_missed();
    }
}

/// Runs `call`, and leaves the messages that it gives for this thread to deliver.
#[inline]
pub fn keeping_own<T>(call: impl FnOnce() -> T) -> T {
    let outer = KEEPS_OWN.replace(true);
    let result = call();
    KEEPS_OWN.set(outer);
    result
}

/// Runs the callbacks that are due. The caller is a thread of the application, inside a Vulkan call, with no lock.
#[inline]
pub fn deliver() {
    if HAS_LETTERS.load(Relaxed) {
        deliver_where(|letter| letter.thread.is_none_or(|thread| thread == this_thread()));
    }
}

/// Passes a message of the application's own to every messenger, at once.
pub fn broadcast(severity: Severity, kinds: Kind, data: &vk::DebugUtilsMessengerCallbackDataEXT) {
    let messengers = MAILBOX.lock().messengers.clone();
    for messenger in messengers {
        messenger.call(severity, kinds, data);
    }
}

/// A messenger that hears messages until this is dropped.
pub struct Subscription(Arc<Messenger>);

impl Subscription {
    pub fn new(info: &vk::DebugUtilsMessengerCreateInfoEXT) -> Self {
        let messenger = Arc::new(Messenger {
            severities: info.message_severity,
            kinds: info.message_type,
            callback: info.pfn_user_callback,
            user_data: info.p_user_data,
            missed: AtomicU64::new(0),
        });
        report::listen(hear);
        MAILBOX.lock().messengers.push(messenger.clone());
        Self(messenger)
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let own = Arc::as_ptr(&self.0);
        MAILBOX.lock().messengers.retain(|messenger| Arc::as_ptr(messenger) != own);
        // A call on another instance may be inside the callback, whose data the application frees next.
        while Arc::get_mut(&mut self.0).is_none() {
            deliver_where(|letter| Arc::as_ptr(&letter.messenger) == own);
            std::thread::yield_now();
        }
    }
}
