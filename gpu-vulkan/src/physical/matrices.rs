//! The sizes and the types of cooperative matrices.

use crate::abi::enumerate_with;
use crate::error::Result;
use ash::vk::{self, ComponentTypeKHR as Type};
use gpu_core::limits::SUBGROUP_SIZE;

/// The types of the factors and of the sum.
const TYPES: [(Type, Type); 5] = [
    (Type::FLOAT16, Type::FLOAT32),
    (Type::FLOAT16, Type::FLOAT16),
    (Type::FLOAT32, Type::FLOAT32),
    (Type::SINT8, Type::SINT32),
    (Type::UINT8, Type::UINT32),
];

/// A row is one register, so the sums of a product and a row of its second factor all stay in registers.
pub unsafe fn list(
    _: vk::PhysicalDevice,
    count: &mut u32,
    out: *mut vk::CooperativeMatrixPropertiesKHR,
) -> Result<vk::Result> {
    let side = SUBGROUP_SIZE as u32;
    let describe = |out: &mut vk::CooperativeMatrixPropertiesKHR, (factor, sum)| {
        let sizes =
            out.m_size(side).n_size(side).k_size(side).scope(vk::ScopeKHR::SUBGROUP).saturating_accumulation(false);
        *out = sizes.a_type(factor).b_type(factor).c_type(sum).result_type(sum);
    };
    // SAFETY: `out` is null or has room for `count` elements.
    Ok(unsafe { enumerate_with(&TYPES, count, out, describe) })
}

/// Flexible sizes are not offered, since they must reach 256 by 256, and a matrix is held in values and not in memory.
pub fn list_flexible(_: vk::PhysicalDevice, count: &mut u32, _: *mut std::ffi::c_void) -> Result {
    *count = 0;
    Ok(())
}
