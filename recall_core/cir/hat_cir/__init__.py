"""HAT-CIR (Duan, Zhao and Xia), the challenge's winner."""
