"""Laws from chemistry, biology and engineering, in SI units.

Each input is drawn evenly in its logarithm, between the bounds given. Unlike the Feynman set's, they span decades.
"""

_R, _FARADAY, _BOLTZMANN = 8.314462618, 96485.33212, 1.380649e-23

# name: (formula, {input: (low, high)})
SCIENCE_LAWS = {
    # Chemistry
    "ideal gas": (f"{_R}*n*T/V", {"n": (1e-3, 10), "T": (100, 2000), "V": (1e-5, 1)}),
    "Arrhenius": (f"A*exp(-Ea/({_R}*T))", {"A": (1e6, 1e12), "Ea": (2e4, 6e4), "T": (280, 900)}),
    "Eyring": ("2.0837e10*T*exp(-G/RT)", {"T": (250, 800), "G": (1e4, 5e4), "RT": (2e3, 7e3)}),
    "Langmuir": ("q*K*p/(1 + K*p)", {"q": (1e-2, 10), "K": (1e-6, 1e-3), "p": (1e3, 1e6)}),
    "Nernst": (f"{_R / _FARADAY}*T*log(co/ci)/z", {"T": (270, 370), "co": (20, 500), "ci": (0.01, 10), "z": (1, 3)}),
    "Stokes-Einstein": (f"{_BOLTZMANN}*T/(6*pi*eta*r)", {"T": (250, 400), "eta": (1e-4, 1), "r": (1e-10, 1e-6)}),
    "Beer-Lambert": (
        "I0*exp(-eps*conc*d)",
        {"I0": (1e-3, 1e2), "eps": (10, 300), "conc": (0.01, 1), "d": (1e-3, 2e-2)},
    ),
    "second-order decay": ("a0/(1 + k*a0*t)", {"a0": (1, 1e3), "k": (1e-5, 1e-2), "t": (1, 1e4)}),
    "van der Waals": (
        "RT/(V - b) - a/V**2",
        {"RT": (4e3, 9e3), "V": (2e-4, 1e-2), "b": (2e-5, 8e-5), "a": (0.02, 0.5)},
    ),
    "Debye length": ("sqrt(eps*T/ions)*6.68e-5", {"eps": (1e-11, 1e-9), "T": (270, 370), "ions": (0.1, 1e3)}),
    "reduced mass vibration": (
        "sqrt(k*(m1 + m2)/(m1*m2))/(2*pi)",
        {"k": (50, 2500), "m1": (1.7e-27, 2e-25), "m2": (1.7e-27, 2e-25)},
    ),
    # Biology
    "Michaelis-Menten": ("V*S/(K + S)", {"V": (1e-7, 1e-3), "S": (1e-4, 10), "K": (1e-3, 1)}),
    "competitive inhibition": (
        "V*S/(K*(1 + J/Ki) + S)",
        {"V": (1e-7, 1e-3), "S": (1e-3, 10), "K": (1e-2, 1), "J": (1e-3, 1), "Ki": (1e-3, 1)},
    ),
    "Hill": ("L**3/(K**3 + L**3)", {"L": (1e-4, 1e-2), "K": (2e-4, 5e-3)}),
    "Haldane": ("mu*S/(K + S + S**2/Ki)", {"mu": (1e-6, 1e-3), "S": (1e-2, 1e2), "K": (0.05, 2), "Ki": (1, 50)}),
    "Kleiber": ("3.4*M**(3/4)", {"M": (1e-3, 1e5)}),
    "logistic rate": ("r*N*(1 - N/K)", {"r": (1e-8, 1e-4), "N": (1e3, 1e6), "K": (1.1e6, 1e7)}),
    "Holling disc": ("a*N*P/(1 + a*h*N)", {"a": (1e-5, 1e-2), "N": (0.1, 1e3), "P": (0.01, 10), "h": (10, 1e4)}),
    "von Bertalanffy": ("L*(1 - exp(-k*t))", {"L": (0.05, 5), "k": (3e-9, 5e-8), "t": (3e6, 3e8)}),
    "one-compartment dose": (
        "D/V*exp(-Q*t/V)",
        {"D": (1e-6, 1e-3), "V": (0.02, 0.2), "Q": (1e-7, 3e-6), "t": (600, 4e4)},
    ),
    # Engineering
    "Poiseuille": ("pi*dp*r**4/(8*mu*L)", {"dp": (10, 1e6), "r": (1e-5, 0.1), "mu": (1e-5, 1), "L": (0.01, 100)}),
    "Dittus-Boelter": ("0.023*Re**(4/5)*Pr**(2/5)", {"Re": (1e4, 1e6), "Pr": (0.6, 160)}),
    "Manning": ("Rh**(2/3)*sqrt(S)/n", {"Rh": (0.05, 10), "S": (1e-5, 0.05), "n": (0.01, 0.1)}),
    "settling": (
        "2*9.81*r**2*(rp - rf)/(9*mu)",
        {"r": (1e-7, 1e-4), "rp": (1500, 2e4), "rf": (600, 1300), "mu": (1e-4, 1)},
    ),
    "radiative exchange": (
        "5.670374e-8*eps*A*(T1**4 - T2**4)",
        {"eps": (0.02, 1), "A": (1e-3, 100), "T1": (500, 2000), "T2": (100, 450)},
    ),
    "pipe conduction": (
        "2*pi*k*L*dT/log(r2/r1)",
        {"k": (0.02, 400), "L": (0.1, 100), "dT": (1, 500), "r1": (1e-3, 0.04), "r2": (0.05, 0.5)},
    ),
    "series impedance": (
        "sqrt(R**2 + (w*L - 1/(w*C))**2)",
        {"R": (10, 1e3), "w": (1e3, 1e5), "L": (1e-3, 0.1), "C": (1e-7, 1e-5)},
    ),
    "wall resistance": ("1/(1/h1 + d/k + 1/h2)", {"h1": (5, 5e3), "d": (1e-3, 0.3), "k": (0.1, 50), "h2": (5, 5e3)}),
    "Bernoulli": (
        "p + rho*v**2/2 + 9.81*rho*h",
        {"p": (1e3, 1e6), "rho": (500, 1.4e4), "v": (0.3, 30), "h": (0.1, 50)},
    ),
    "Ergun": (
        "150*mu*v/d**2 + 1.75*rho*v**2/d",
        {"mu": (1e-5, 1e-2), "v": (1e-3, 1), "d": (1e-4, 1e-2), "rho": (1, 1e3)},
    ),
}
