! Case A in Fortran: the twin of peer_enable.c, calling the CUDA runtime through iso_c_binding.
program peer_enable
    use, intrinsic :: iso_c_binding, only: c_int
    implicit none

    interface
        integer(c_int) function cudaGetDeviceCount(count) bind(c, name="cudaGetDeviceCount")
            import :: c_int
            integer(c_int), intent(out) :: count
        end function
        integer(c_int) function cudaDeviceCanAccessPeer(can, device, peer) bind(c, name="cudaDeviceCanAccessPeer")
            import :: c_int
            integer(c_int), intent(out) :: can
            integer(c_int), value :: device, peer
        end function
        integer(c_int) function cudaSetDevice(device) bind(c, name="cudaSetDevice")
            import :: c_int
            integer(c_int), value :: device
        end function
        integer(c_int) function cudaDeviceEnablePeerAccess(peer, flags) bind(c, name="cudaDeviceEnablePeerAccess")
            import :: c_int
            integer(c_int), value :: peer, flags
        end function
    end interface

    integer(c_int) :: count = 0, forward = 0, backward = 0, result
    integer :: failures = 0

    result = cudaGetDeviceCount(count)
    if (result /= 0 .or. count < 2) then
        print "(a, i0)", "this needs two GPUs, and there are ", count
        stop 1, quiet=.true.
    end if

    call report("ask 0 -> 1", cudaDeviceCanAccessPeer(forward, 0, 1))
    call report("ask 1 -> 0", cudaDeviceCanAccessPeer(backward, 1, 0)) ! QUERY

    if (forward /= 0) then
        call report("select 0", cudaSetDevice(0))
        call report("enable 0 -> 1", cudaDeviceEnablePeerAccess(1, 0)) ! FORWARD
    end if
    if (backward /= 0) then
        call report("select 1", cudaSetDevice(1))
        call report("enable 1 -> 0", cudaDeviceEnablePeerAccess(0, 0)) ! ENABLE
    end if
    if (failures > 0) stop 1, quiet=.true.

contains

    subroutine report(step, code)
        character(*), intent(in) :: step
        integer(c_int), intent(in) :: code
        print "(a, ': ', i0)", step, code
        if (code /= 0) failures = failures + 1
    end subroutine
end program
