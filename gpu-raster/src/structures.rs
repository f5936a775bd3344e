//! Lends the pool to builds of acceleration structures.

use crate::Engine;

impl gpu_ray::Threads for Engine {
    fn share(&self, count: usize, work: &(dyn Fn() + Sync)) {
        Engine::share(self, &mut vec![(); self.config.threads], count, |()| work());
    }

    fn is_plain(&self) -> bool {
        !self.config.fast_paths
    }
}
