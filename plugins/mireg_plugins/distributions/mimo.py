"""The complex channel y = H x + noise, with x ~ CN(0, Q) and noise ~ CN(0, I).

Each side comes as its real parts followed by its imaginary parts.
"""

import numpy as np

from mireg import Distribution, InputError, Parameter, Task, hookimpl
from mireg_plugins.distributions.parts import NI, checked_array
from mireg_plugins.distributions.parts.normal import normal_task


def build(H: object, Q_real: object, Q_imag: object) -> Task:
    gains = checked_array(H, "H of mimo", (None, None))
    square = (gains.shape[1], gains.shape[1])
    real = checked_array(Q_real, "Q_real of mimo", square)
    imaginary = checked_array(Q_imag, "Q_imag of mimo", square)
    # A circular complex normal puts half of its variance in the real part.
    sent = np.block([[real, -imaginary], [imaginary, real]]) / 2
    if not np.allclose(sent, sent.T) or np.linalg.eigvalsh(sent)[0] <= 0:
        raise InputError("Q_real + i Q_imag of mimo must be Hermitian and positive definite.")
    channel = np.kron(np.eye(2), gains)
    received = channel @ sent @ channel.T + np.eye(len(channel)) / 2
    return normal_task(np.block([[sent, sent @ channel.T], [channel @ sent, received]]), len(sent))


@hookimpl
def mireg_distributions() -> list[Distribution]:
    return [
        Distribution(
            name="mimo",
            summary="A complex normal channel with several antennas, 4+4 real columns",
            build=build,
            parameters=[
                Parameter("H", ((1.0, -0.01), (-0.01, 1.0)), "real gains, receivers by senders"),
                Parameter("Q_real", ((2.0, 0.5), (0.5, 1.0)), "input covariance, real part"),
                Parameter("Q_imag", ((0.0, 0.5), (-0.5, 0.0)), "input covariance, imaginary part"),
            ],
            reference=NI,
        )
    ]
