//! The range of a dispatch, and how it is cut into work-groups.

use crate::{Error, Result, ensure};
use gpu_core::limits::{MAX_WORKGROUP_INVOCATIONS, SUBGROUP_SIZE};
use gpu_shader::interface::ExecutionMode as Mode;
use gpu_shader::reader::kernel::{RangeValues, Signature};

/// The most work-items in a group whose size we choose, unless the kernel is [`Habits::is_brief`].
pub(super) const TYPICAL_ITEMS: u32 = 256;
/// We choose smaller groups for a range that would otherwise have fewer than this, so that all threads get some.
const ENOUGH_GROUPS: u64 = 64;
const MAX_ITEMS: u64 = 1 << 62;
const SUBGROUP: u32 = SUBGROUP_SIZE as u32;

/// The work-items of a dispatch, along one to three axes.
///
/// ```
/// let rows = gpu_api::NdRange::new([640, 100]).offset([0, 200]).local_size([16, 4]);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NdRange {
    size: Vec<u64>,
    offset: Option<Vec<u64>>,
    local_size: Option<Vec<u32>>,
}

/// What decides the size of a kernel's work-groups where nothing else does.
#[derive(Clone, Copy)]
pub(super) struct Habits {
    /// Whether it can tell how its range is cut.
    pub sees_groups: bool,
    /// Whether it cannot, and has no loop, so that starting a group is much of its time.
    pub is_brief: bool,
}

/// A range that is not empty, in work-groups.
pub(super) struct Cut {
    pub values: RangeValues,
    pub local_size: [u32; 3],
    pub groups: [u32; 3],
    pub is_ragged: bool,
    pub is_far: bool,
}

pub(super) fn required_size(signature: &Signature) -> Option<[u32; 3]> {
    signature.mode(Mode::LocalSize).or(signature.mode(Mode::LocalSizeId))?.try_into().ok()
}

fn required_subgroups(signature: &Signature) -> Option<u32> {
    signature.mode(Mode::SubgroupsPerWorkgroup).or(signature.mode(Mode::SubgroupsPerWorkgroupId))?.first().copied()
}

fn items(size: [u32; 3]) -> u32 {
    size.into_iter().fold(1, u32::saturating_mul)
}

impl NdRange {
    /// This many work-items along each axis. A range with none does nothing.
    pub fn new(size: impl AsRef<[u64]>) -> Self {
        Self { size: size.as_ref().into(), offset: None, local_size: None }
    }

    /// The first global id along each axis. The default is zero.
    #[must_use]
    pub fn offset(self, offset: impl AsRef<[u64]>) -> Self {
        Self { offset: Some(offset.as_ref().into()), ..self }
    }

    /// The size of a work-group, which has up to 1,024 work-items and must divide the range. The default is the size that
    /// the kernel requires, or else one that depends only on the kernel and the range.
    #[must_use]
    pub fn local_size(self, size: impl AsRef<[u32]>) -> Self {
        Self { local_size: Some(size.as_ref().into()), ..self }
    }

    /// `numbers`, with `rest` for the axes that the range lacks.
    fn padded<T: Copy>(&self, what: &str, numbers: &[T], rest: T) -> Result<[T; 3]> {
        let (axes, given) = (self.size.len(), numbers.len());
        ensure!(given == axes, "a range of {axes} dimensions has {what} of {given}");
        Ok([0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(rest)))
    }

    pub(super) fn cut(&self, signature: &Signature, is_wide: bool, habits: Habits) -> Result<Option<Cut>> {
        let dimensions = self.size.len() as u64;
        ensure!((1..=3).contains(&dimensions), "a range has 1 to 3 dimensions, not {dimensions}");
        let size = self.padded("a size", &self.size, 1)?;
        let offset = self.offset.as_ref().map_or(Ok([0; 3]), |offset| self.padded("an offset", offset, 0))?;
        let given = self.local_size.as_ref().map(|size| self.padded("a local size", size, 1)).transpose()?;
        let values = RangeValues { offset, size, dimensions };
        let end = (0..3).map(|axis| u128::from(offset[axis]) + u128::from(size[axis])).max().unwrap_or(0);
        let bits = if is_wide { 64 } else { 32 };
        ensure!(end < 1 << bits, "a range of {size:?} from {offset:?} passes the {bits} bits of the kernel's size_t");
        ensure!(
            size.into_iter().fold(1, u64::saturating_mul) <= MAX_ITEMS,
            "a range of {size:?} passes the limit of 2^62 work-items"
        );
        check_range(signature, &values)?;
        if size.contains(&0) {
            return Ok(None);
        }
        let local_size = match given.or(required_size(signature)) {
            Some(local_size) => check_local_size(signature, size, local_size).map(|()| local_size)?,
            None => choose_local_size(signature, size, habits)?,
        };
        let groups = [0, 1, 2].map(|axis| size[axis].div_ceil(local_size[axis].into()));
        ensure!(
            groups.iter().all(|&count| count <= u32::MAX.into()),
            "{groups:?} work-groups pass the limit of 2^32 - 1 along an axis"
        );
        let is_ragged = (0..3).any(|axis| !size[axis].is_multiple_of(local_size[axis].into()));
        Ok(Some(Cut { values, local_size, groups: groups.map(|count| count as u32), is_ragged, is_far: end > 1 << 31 }))
    }
}

fn check_range(signature: &Signature, &RangeValues { offset, size, dimensions }: &RangeValues) -> Result<()> {
    let allows_offset = signature.mode(Mode::NoGlobalOffsetINTEL).is_none();
    ensure!(allows_offset || offset == [0; 3], "a kernel with NoGlobalOffsetINTEL gets the offset {offset:?}");
    match signature.mode(Mode::MaxWorkDimINTEL) {
        Some([0]) => {
            ensure!(size == [1; 3], "a kernel with MaxWorkDimINTEL 0 has one work-item, not {size:?}");
        }
        Some(&[most]) => {
            ensure!(dimensions <= most.into(), "{dimensions} dimensions pass the kernel's MaxWorkDimINTEL of {most}");
        }
        _ => {}
    }
    Ok(())
}

fn check_local_size(signature: &Signature, size: [u64; 3], local: [u32; 3]) -> Result<()> {
    ensure!(
        (1..=MAX_WORKGROUP_INVOCATIONS).contains(&items(local)),
        "a local size of {local:?} is not within the limit of 1 to {MAX_WORKGROUP_INVOCATIONS} work-items"
    );
    if let Some(required) = required_size(signature) {
        ensure!(local == required, "a local size of {local:?} is not the kernel's LocalSize of {required:?}");
    }
    if let Some(most) = signature.mode(Mode::MaxWorkgroupSizeINTEL) {
        let fits = local.iter().zip(most).all(|(size, most)| size <= most);
        ensure!(fits, "a local size of {local:?} passes the kernel's MaxWorkgroupSizeINTEL of {most:?}");
    }
    if let Some(required) = required_subgroups(signature) {
        let count = items(local).div_ceil(SUBGROUP);
        ensure!(
            count == required,
            "a local size of {local:?} has {count} subgroups, not the kernel's SubgroupsPerWorkgroup of {required}"
        );
    }
    if (0..3).any(|axis| !size[axis].is_multiple_of(local[axis].into())) {
        return Err(Error::Unsupported(format!(
            "non-uniform work-groups: the local size {local:?} does not divide the range {size:?}"
        )));
    }
    Ok(())
}

/// Rows of whole subgroups are best, since their addresses are affine.
fn choose_local_size(signature: &Signature, size: [u64; 3], habits: Habits) -> Result<[u32; 3]> {
    let (subgroups, most) = (required_subgroups(signature), signature.mode(Mode::MaxWorkgroupSizeINTEL));
    let largest = if habits.is_brief { MAX_WORKGROUP_INVOCATIONS } else { TYPICAL_ITEMS };
    let share = (size.iter().product::<u64>() / ENOUGH_GROUPS).clamp(SUBGROUP.into(), largest.into());
    let budget =
        subgroups.map_or(1 << share.ilog2(), |count| count.saturating_mul(SUBGROUP).min(MAX_WORKGROUP_INVOCATIONS));
    let divisors = [0, 1, 2].map(|axis| {
        let limit = size[axis].min(most.map_or(budget, |most| most[axis].min(budget)).into());
        (1..=limit as u32).filter(|&divisor| size[axis].is_multiple_of(divisor.into())).collect::<Vec<_>>()
    });
    let within =
        |axis: usize, taken: u32| divisors[axis].iter().copied().take_while(move |divisor| divisor * taken <= budget);
    let all = within(0, 1).flat_map(|x| within(1, x).flat_map(move |y| within(2, x * y).map(move |z| [x, y, z])));
    let allowed = all.filter(|&local| subgroups.is_none_or(|count| items(local).div_ceil(SUBGROUP) == count));
    let best = allowed.max_by_key(|&local| {
        (local[0].is_multiple_of(SUBGROUP), items(local).is_multiple_of(SUBGROUP), items(local), local)
    });
    let Some(best) = best else {
        let mode = if subgroups.is_some() { Mode::SubgroupsPerWorkgroup } else { Mode::MaxWorkgroupSizeINTEL };
        return Err(Error::Invalid(format!(
            "no local size that divides the range {size:?} meets the kernel's {mode:?}"
        )));
    };
    if habits.sees_groups
        || subgroups.is_some()
        || most.is_some()
        || (best[0].is_multiple_of(SUBGROUP) && 4 * items(best) >= budget)
    {
        return Ok(best);
    }
    // The kernel cannot tell, so the last groups may reach past a range that has no good divisor.
    let mut rest = budget;
    Ok(size.map(|size| {
        let side = (size.min(rest.into()) as u32).next_power_of_two();
        rest /= side;
        side
    }))
}
