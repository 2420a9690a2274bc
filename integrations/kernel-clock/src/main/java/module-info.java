/** Provides a coarse clock for Lapse that reads the time from the Linux kernel. */
module dev.lapse.kernelclock {
    requires transitive dev.lapse;
    requires static org.jspecify;

    exports dev.lapse.kernelclock;
}
