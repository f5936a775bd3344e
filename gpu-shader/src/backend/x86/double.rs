//! Operations on rows of doubles.

use super::lower::Lowerer;
use super::machine::Arg;
use super::vector::Form;
use crate::ir::{Double, Value};
use iced_x86::Code::*;
use regalloc2::VReg;

impl Lowerer<'_> {
    pub fn double(&mut self, op: Double, args: &[Value], result: VReg) {
        let mut fused = |codes| self.fused(codes, [args[0], args[1], args[2]], result);
        let (code, immediate) = match op {
            Double::ZipFirst => (VEX_Vunpcklps_ymm_ymm_ymmm256, None),
            Double::ZipSecond => (VEX_Vunpckhps_ymm_ymm_ymmm256, None),
            Double::LowWords => (VEX_Vshufps_ymm_ymm_ymmm256_imm8, Some(0x88)),
            Double::HighWords => (VEX_Vshufps_ymm_ymm_ymmm256_imm8, Some(0xdd)),
            Double::Widen | Double::Narrow => return self.convert_double(op, args[0], result),
            Double::Sqrt => (VEX_Vsqrtpd_ymm_ymmm256, None),
            Double::Round => (VEX_Vroundpd_ymm_ymmm256_imm8, Some(8)),
            Double::Floor => (VEX_Vroundpd_ymm_ymmm256_imm8, Some(9)),
            Double::Ceil => (VEX_Vroundpd_ymm_ymmm256_imm8, Some(10)),
            Double::Trunc => (VEX_Vroundpd_ymm_ymmm256_imm8, Some(11)),
            Double::Add => (VEX_Vaddpd_ymm_ymm_ymmm256, None),
            Double::Sub => (VEX_Vsubpd_ymm_ymm_ymmm256, None),
            Double::Mul => (VEX_Vmulpd_ymm_ymm_ymmm256, None),
            Double::Div => (VEX_Vdivpd_ymm_ymm_ymmm256, None),
            Double::Min => (VEX_Vminpd_ymm_ymm_ymmm256, None),
            Double::Max => (VEX_Vmaxpd_ymm_ymm_ymmm256, None),
            Double::Eq => (VEX_Vcmppd_ymm_ymm_ymmm256_imm8, Some(0)),
            Double::Lt => (VEX_Vcmppd_ymm_ymm_ymmm256_imm8, Some(1)),
            Double::Le => (VEX_Vcmppd_ymm_ymm_ymmm256_imm8, Some(2)),
            Double::Ne => (VEX_Vcmppd_ymm_ymm_ymmm256_imm8, Some(4)),
            Double::MulAdd => {
                return fused([
                    VEX_Vfmadd132pd_ymm_ymm_ymmm256,
                    VEX_Vfmadd213pd_ymm_ymm_ymmm256,
                    VEX_Vfmadd231pd_ymm_ymm_ymmm256,
                ]);
            }
            Double::MulSub => {
                return fused([
                    VEX_Vfmsub132pd_ymm_ymm_ymmm256,
                    VEX_Vfmsub213pd_ymm_ymm_ymmm256,
                    VEX_Vfmsub231pd_ymm_ymm_ymmm256,
                ]);
            }
            Double::NegMulAdd => {
                return fused([
                    VEX_Vfnmadd132pd_ymm_ymm_ymmm256,
                    VEX_Vfnmadd213pd_ymm_ymm_ymmm256,
                    VEX_Vfnmadd231pd_ymm_ymm_ymmm256,
                ]);
            }
        };
        let (first, last) = ((args.len() == 2).then(|| self.vector(args[0])), self.vector(args[args.len() - 1]));
        self.write_form(result, Form(code, first, last, immediate));
    }

    fn convert_double(&mut self, op: Double, x: Value, result: VReg) {
        let x = self.vector(x);
        let (x, result) = (self.read_vector(x), self.write(result));
        match op {
            Double::Widen => self.finish(VEX_Vcvtps2pd_ymm_xmmm128, &[Arg::Ymm(result), Arg::Xmm(x)]),
            _ => self.finish(VEX_Vcvtpd2ps_xmm_ymmm256, &[Arg::Xmm(result), Arg::Ymm(x)]),
        }
    }
}
