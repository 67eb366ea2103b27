"""Each claim as it is checked, in LaTeX, with any misprint corrected, and what was corrected."""

DESCENT = r"\|\bar{x} - \alpha_k \nabla f(\bar{x}) - x^*\|"
LAW = r"\left(\frac{n}{(1-\rho_w^2)^2}\right)"
RATE = r"\frac{\theta^2\sigma^2}{(2\theta-1) n \mu^2 k}"

STATEMENTS = {
    "lemma 7.2": (
        r"U(k+1) \le \left(1-\frac{1}{k}\right)^2 U(k) + \frac{2L}{\mu\sqrt{n}} \frac{\sqrt{U(k)V(k)}}{k}"
        r" + \frac{L^2 V(k) + \sigma^2}{n \mu^2 k^2}, \quad \alpha_k = \frac{1}{\mu k} < \frac{2}{\mu+L}"
    ),
    "lemma 9.1": (
        r"E\left[\|\bar{x}(k+1) - x^*\|^2 \mid X(k)\right] \le \left(" + DESCENT + r" + \frac{\alpha_k L}{\sqrt{n}}"
        r" \|X - \mathbf{1}\bar{x}\|\right)^2 + \frac{\alpha_k^2\sigma^2}{n}"
    ),
    "lemma 9.2": (
        r"\|x - \alpha \nabla f(x) - x^*\| \le \max(|1-\alpha\mu|, |1-\alpha L|) \|x - x^*\|,"
        r" \quad 0 < \alpha < \frac{2}{L}"
    ),
    "lemma 9.3": (
        r"U(k+1) \le \left(1-\frac{3}{2}\alpha_k\mu\right) U(k) + \frac{3\alpha_k L^2}{n\mu} V(k)"
        r" + \frac{\alpha_k^2\sigma^2}{n}, \quad \alpha_k \le \min\left(\frac{1}{L}, \frac{1}{3\mu}\right)"
    ),
    "lemma 9.4": (
        r"V(k+1) \le \rho_w^2 \left(\frac{3-\rho_w^2}{2} + 2\alpha_k L + 2\alpha_k^2 L^2\right) V(k) + \rho_w^2"
        r" \alpha_k^2 \left(\frac{8nL^2 U(k) + 8\|\nabla F(\mathbf{1}x^*)\|^2}{1-\rho_w^2} + n\sigma^2\right)"
    ),
    "lemma 9.5": (
        r"E\|X(k) - \mathbf{1}x^*\|^2 \le \max\left(\|X(0) - \mathbf{1}x^*\|^2,"
        r" \frac{9\|\nabla F(\mathbf{1}x^*)\|^2}{\mu^2} + \frac{n\sigma^2}{L^2}\right),"
        r" \quad \alpha_k = \frac{\theta}{\mu(k+K)}"
    ),
    "lemma 9.6": (
        r"\frac{a^{2\gamma}}{k^{2\gamma}} \le \prod_{t=a}^{k-1} \left(1-\frac{\gamma}{t}\right)"
        r" \le \frac{a^\gamma}{k^\gamma}, \quad a < k, \quad 1 < \gamma < \frac{a}{2}"
    ),
    "lemma 9.7": (
        r"U(k) \le \frac{\hat{W}}{\tilde{k}}, \quad V(k) \le \frac{\hat{V}}{\tilde{k}^2},"
        r" \quad \tilde{k} = k + K \ge K_1, \quad \theta > \frac{3}{4}"
    ),
    "lemma 9.8": r"\hat{V} = O" + LAW,
    "theorem 9.1": (
        r"U(k) \le \frac{\theta^2\sigma^2}{(1.5\theta-1) n \mu^2 \tilde{k}} + \frac{3\theta^2 (1.5\theta-1) \sigma^2"
        r" + 6\theta L^2 \hat{V}}{(1.5\theta-2) n \mu^2 \tilde{k}^2}, \quad \tilde{k} \ge K_1, \quad \theta > 2"
    ),
    "theorem 9.2": (
        r"R'(k) \le \frac{\theta^2\sigma^2}{(2\theta-1) n \mu^2 \tilde{k}}"
        r" + O\left(\frac{1}{\sqrt{n}(1-\rho_w)}\right) \frac{1}{\tilde{k}^{1.5}}"
        r" + O\left(\frac{1}{(1-\rho_w)^2}\right) \frac{1}{\tilde{k}^2}, \quad \tilde{k} \ge K_1"
    ),
    "theorem 9.3": (
        r"R(k) \le " + RATE + r" + O\left(\frac{1}{n}\right) \frac{1}{k^2},"
        r" \quad \alpha_k = \frac{\theta}{\mu k}, \quad k \ge K_2"
    ),
    "corollary 9.1": r"K_T = O" + LAW + r", \quad R'(k) \le " + RATE + r" O(1), \quad k \ge K_T",
    "sharpness": r"K_T = \Omega" + LAW,
}

CORRECTIONS = {
    "lemma 7.2": "only for 1/(μk) < 2/(μ + L), which its derivation needs",
    "lemma 9.4": "ρ_w² once on the terms in α_k L, as in its derivation, where it is printed twice",
    "lemma 9.5": "with its section's step θ/(μ(k + K)), where none is printed",
    "lemma 9.7": "only for θ > ¾, since Ŵ divides by 4θ − 3",
    "theorem 9.3": "with the step θ/(μk) that its recursion uses, where 1/(μk) is printed",
    "corollary 9.1": "μ²k in the denominator, where μ^(2k) is printed",
    "sharpness": "Ω where O is printed, and on the hard instance, where none is named",
}
"""A statement is corrected only where the chapter itself shows what was meant."""
