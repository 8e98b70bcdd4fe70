"""The proxies of the papers' applications. docs/proxies.md describes them."""

import reframe as rfm

from cnw.checks.proxy import ApplicationCheck, FlagsCheck, ScalingCheck


@rfm.simple_test
class cth(ApplicationCheck):
    descr = "A proxy for CTH: shocks in many materials"


@rfm.simple_test
class sage(ApplicationCheck):
    descr = "A proxy for SAGE: an adaptive mesh and an implicit solve"


@rfm.simple_test
class partisn(ApplicationCheck):
    descr = "A proxy for PARTISN: wavefront sweeps and diffusion"


@rfm.simple_test
class umt2k(ApplicationCheck):
    descr = "A proxy for UMT2K: sweeps on an unstructured mesh"


@rfm.simple_test
class pop(ApplicationCheck):
    descr = "A proxy for POP: an ocean's stencils and conjugate gradients"


@rfm.simple_test
class gtc(ApplicationCheck):
    descr = "A proxy for GTC: particles on a torus"


@rfm.simple_test
class s3d(ApplicationCheck):
    descr = "A proxy for S3D: reacting flow, with a dump file for each rank"


@rfm.simple_test
class lsms(ApplicationCheck):
    descr = "A proxy for LSMS: a complex LU for each atom"


@rfm.simple_test
class vh1(ApplicationCheck):
    descr = "A proxy for VH-1: PPM with transposes"

    had_16_ranks = False


@rfm.simple_test
class sppm(ApplicationCheck):
    descr = "A proxy for sPPM: PPM with overlapped halos"


@rfm.simple_test
class pronto(ApplicationCheck):
    descr = "A proxy for PRONTO3D: finite elements with contact"


@rfm.simple_test
class cam(ApplicationCheck):
    descr = "A proxy for CAM: spectral dynamics and column physics"

    had_16_ranks = False


@rfm.simple_test
class pstswm(ApplicationCheck):
    descr = "A proxy for PSTSWM: spectral shallow water"

    had_16_ranks = False


@rfm.simple_test
class cth_scaling(ScalingCheck):
    descr = "The CTH proxy in weak and strong scaling"


@rfm.simple_test
class partisn_scaling(ScalingCheck):
    descr = "The PARTISN proxy in weak and strong scaling"


@rfm.simple_test
class sage_scaling(ScalingCheck):
    descr = "The SAGE proxy in weak and strong scaling"


@rfm.simple_test
class pop_scaling(ScalingCheck):
    descr = "The POP proxy in weak and strong scaling"


@rfm.simple_test
class pstswm_flags(FlagsCheck):
    descr = "The PSTSWM proxy with each set of compiler flags"


@rfm.simple_test
class pop_flags(FlagsCheck):
    descr = "The POP proxy with each set of compiler flags"
