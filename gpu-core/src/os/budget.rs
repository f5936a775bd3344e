//! How much more memory the process may take.

use std::path::Path;

/// The number after `label`, at the start of a line of a file. With no label it is the first word.
fn number_in(path: impl AsRef<Path>, label: &str) -> Option<u64> {
    let text = std::fs::read_to_string(path).ok()?;
    text.lines().find_map(|line| line.strip_prefix(label))?.split_whitespace().next()?.parse().ok()
}

/// The folder of a version of control groups, the controller that names it, its limit, its use, and the label of what
/// it can drop.
const VERSIONS: [[&str; 5]; 2] = [
    ["sys/fs/cgroup", "", "memory.max", "memory.current", "inactive_file "],
    ["sys/fs/cgroup/memory", "memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file "],
];

/// The bytes that neither the machine nor any control group of this process would refuse now. `root` holds `proc` and `sys`.
pub fn free_bytes(root: &Path) -> Option<u64> {
    let mut free = number_in(root.join("proc/meminfo"), "MemAvailable:")?.saturating_mul(1024);
    for line in std::fs::read_to_string(root.join("proc/self/cgroup")).unwrap_or_default().lines() {
        let [_, controllers, group] = line.splitn(3, ':').collect::<Vec<_>>()[..] else { continue };
        for [folder, controller, limit, used, droppable] in VERSIONS {
            if !controllers.split(',').any(|name| name == controller) {
                continue;
            }
            for group in Path::new(group.trim_start_matches('/')).ancestors() {
                let folder = root.join(folder).join(group);
                let Some(limit) = number_in(folder.join(limit), "") else { continue };
                let used = number_in(folder.join(used), "").unwrap_or(0);
                let droppable = number_in(folder.join("memory.stat"), droppable).unwrap_or(0);
                free = free.min(limit.saturating_sub(used.saturating_sub(droppable)));
            }
        }
    }
    Some(free)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_group_decides() {
        let root = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        };
        write("proc/meminfo", "MemTotal: 900 kB\nMemAvailable:  500 kB\n");
        assert_eq!(free_bytes(root.path()), Some(512_000));
        write("proc/self/cgroup", "0::/jobs/one\n");
        write("sys/fs/cgroup/jobs/one/memory.max", "max\n");
        write("sys/fs/cgroup/jobs/memory.max", "9000\n");
        write("sys/fs/cgroup/jobs/memory.current", "4000\n");
        write("sys/fs/cgroup/jobs/memory.stat", "anon 3000\ninactive_file 1000\n");
        assert_eq!(free_bytes(root.path()), Some(6000));
    }
}
