//! Job objects and version resources on Windows.

use std::{
    io,
    os::windows::{
        ffi::OsStrExt,
        io::{AsRawHandle, HandleOrNull, OwnedHandle, RawHandle},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::{Child, Command},
    ptr,
};

use windows_sys::Win32::{
    Storage::FileSystem::{GetFileVersionInfoSizeW, GetFileVersionInfoW, VS_FIXEDFILEINFO, VerQueryValueW},
    System::{
        JobObjects::{
            AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
            JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
            TerminateJobObject,
        },
        Threading::{CREATE_NO_WINDOW, CREATE_SUSPENDED},
    },
};

/// What any Windows program may count on.
pub const SYSTEM_VARIABLES: &str = "SystemRoot SystemDrive windir ComSpec PATHEXT OS COMPUTERNAME \
    PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS ProgramFiles ProgramFiles(x86) ProgramW6432 CommonProgramFiles \
    CommonProgramFiles(x86) ProgramData ALLUSERSPROFILE PUBLIC USERNAME USERDOMAIN USERPROFILE HOMEDRIVE HOMEPATH \
    LOCALAPPDATA APPDATA";

// `Child` keeps the handle of its thread to itself, which rules out `ResumeThread`.
#[link(name = "ntdll")]
unsafe extern "system" {
    safe fn NtResumeProcess(process: RawHandle) -> i32;
}

pub fn account_home() -> Option<PathBuf> {
    std::env::home_dir()
}

pub fn is_root() -> bool {
    false
}

pub fn socket_base() -> PathBuf {
    std::env::temp_dir()
}

fn check(outcome: i32) -> io::Result<()> {
    if outcome == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// A job object, whose processes the system ends when our handle closes, which it does however this process dies.
#[derive(Debug)]
pub struct Watchdog(Option<OwnedHandle>);

impl Watchdog {
    /// A job can't remove a folder.
    pub fn removing(_folder: &Path) -> io::Result<Self> {
        Ok(Self(None))
    }

    pub fn leading_group(_next: &Self) -> io::Result<Self> {
        // SAFETY: both arguments are optional, and the result is a new handle or null.
        let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
        let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
        // SAFETY: `limits` has the type and the size that are named.
        check(unsafe { SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size) })?;
        Ok(Self(Some(job)))
    }

    /// The process runs only once it is in the job, so that none of its children can start outside.
    pub fn spawn_in_group(&self, command: &mut Command) -> io::Result<Child> {
        let job = self.0.as_ref().ok_or(io::ErrorKind::Unsupported)?;
        let mut child = command.creation_flags(CREATE_SUSPENDED | CREATE_NO_WINDOW).spawn()?;
        // SAFETY: both handles are open.
        let joined = check(unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) });
        let resumed = joined.and_then(|()| match NtResumeProcess(child.as_raw_handle()) {
            0.. => Ok(()),
            status => Err(io::Error::other(format!("it could not be resumed ({status:#x})"))),
        });
        resumed.inspect_err(|_| drop(child.kill())).map(|()| child)
    }

    pub fn kill_group(&self) {
        if let Some(job) = &self.0 {
            // SAFETY: the handle is open.
            unsafe { TerminateJobObject(job.as_raw_handle(), 1) };
        }
    }
}

/// The product version that a program's file states, such as `141.0.7390.55`.
pub fn file_version(program: &Path) -> io::Result<String> {
    let path: Vec<u16> = program.as_os_str().encode_wide().chain([0]).collect();
    let (root, mut found, mut length) = ([u16::from(b'\\'), 0], ptr::null_mut(), 0);
    // SAFETY: the strings end in NUL, `block` has the size that is named, and `found` points into it.
    let info = unsafe {
        let size = GetFileVersionInfoSizeW(path.as_ptr(), ptr::null_mut());
        check(size as i32)?;
        let mut block = vec![0_u32; size.div_ceil(4) as usize];
        check(GetFileVersionInfoW(path.as_ptr(), 0, size, block.as_mut_ptr().cast()))?;
        check(VerQueryValueW(block.as_ptr().cast(), root.as_ptr(), &mut found, &mut length))?;
        if (length as usize) < size_of::<VS_FIXEDFILEINFO>() {
            return Err(io::ErrorKind::InvalidData.into());
        }
        found.cast::<VS_FIXEDFILEINFO>().read_unaligned()
    };
    let (high, low) = (info.dwProductVersionMS, info.dwProductVersionLS);
    Ok(format!("{}.{}.{}.{}", high >> 16, high & 0xffff, low >> 16, low & 0xffff))
}
